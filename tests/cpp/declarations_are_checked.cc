#include "support.hh"

namespace cryptoguard::test
{

namespace
{

const Surroundings Around{64, 1, 1, 1, DataBytes, {{0, DataBytes}}};

SchemeType
likeGcm(const std::string &name)
{
    SchemeType type = schemeType("gcm");
    type.name = name;
    type.summary = "";
    return type;
}

} // anonymous namespace

TEST(Parameters, OneThatAHostLeavesOutIsAnErrorAndNeverAZero)
{
    std::vector<Parameter> needed = commonParameters();
    for (const Parameter &parameter : schemeType("gcm").parameters)
        needed.push_back(parameter);
    for (const Parameter &parameter : needed) {
        Values values = defaultValues();
        values.erase(parameter.name);
        EXPECT_THROW(Config(values, Around), ConfigError) << parameter.name;
    }
}

TEST(Parameters, AreHeldToTheirTypesAndRanges)
{
    const Values wrong{{"lanse", "4"},          {"lanes", "0"},
                       {"aes_cycles", "-1"},    {"issue_cycles", "2x"},
                       {"overlap", "maybe"},    {"aes_interval", "nan"},
                       {"engines", "0"},        {"protect", "code"},
                       {"timestamp_bits", "33"}};
    for (const auto &entry : wrong)
        EXPECT_THROW(checked(paperConfig("gcm", {entry})), ConfigError)
            << entry.first;
    EXPECT_THROW(checked(paperConfig("tree", {{"tree_arity", "3"}})),
                 ConfigError);
}

TEST(Parameters, ASchemeCannotUseOneThatItDoesNotList)
{
    EXPECT_THROW(paperConfig()[Count("tree_arity", 8, "")], ConfigError);
}

TEST(Registry, RefusesWhatClashes)
{
    EXPECT_THROW(adoptScheme(likeGcm("tree")), ConfigError);
    EXPECT_THROW(adoptScheme(likeGcm("../up")), ConfigError);
    for (const Parameter &parameter :
         {Count("tree_arity", 4, "").setAs("arity"),
          Count("other", 8, "").setAs("arity"),
          Count("lanes", 4, "").setAs("mine"),
          Count("low", 0, "").between(1, 2).setAs("low")}) {
        SchemeType type = likeGcm("mine");
        type.parameters.push_back(parameter);
        EXPECT_THROW(adoptScheme(type), ConfigError) << parameter.name;
    }
    SchemeType type = likeGcm("mine");
    type.counters.push_back({"fills", ""});
    EXPECT_THROW(adoptScheme(type), ConfigError);
}

} // namespace cryptoguard::test
