// Clocks gcm_engine. Each line of standard input is a job:
//
//   KEY DECRYPT IV AAD_BYTES TEXT_BYTES TAG_BYTES ROW...
//
// and gives a line of output, with times in cycles:
//
//   OFFERED FIRST_DATA DONE AUTHENTIC TAG ROW...
//
// Keys, IVs, tags and rows are hexadecimal numbers, as they lie on the ports.
// The argument is the pace: "alone" offers a job to an empty engine, "burst"
// as soon as the last one is taken, and "stalling" withholds jobs and data at
// random.

#include <cstdio>
#include <deque>
#include <iostream>
#include <iterator>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "Vgcm_engine.h"

namespace
{

/** With no job done for so many cycles, the engine has hung. */
constexpr uint64_t Patience = 100000;

struct Job
{
    std::string key, iv;
    unsigned decrypt, aadBytes, textBytes, tagBytes;
    std::vector<std::string> rows;
    uint64_t offered = 0, firstData = 0;
};

template <size_t Words>
void
drive(VlWide<Words> &port, const std::string &hex)
{
    for (size_t i = 0; i < Words; i++)
        port[Words - 1 - i] = std::stoul(hex.substr(8 * i, 8), nullptr, 16);
}

template <size_t Words>
std::string
sample(const VlWide<Words> &port)
{
    std::string hex(8 * Words + 1, ' ');
    for (size_t i = 0; i < Words; i++)
        std::snprintf(&hex[8 * i], 9, "%08x", port[Words - 1 - i]);
    hex.back() = ' ';
    return hex;
}

class Testbench
{
  public:
    Testbench(VerilatedContext &context, const std::string &pace)
        : engine(&context), pace(pace)
    {}

    /** Jobs that share a key. Returns false if the engine hangs. */
    bool run(std::deque<Job> jobs)
    {
        rekey(jobs.front().key);
        // The jobs before these two places have been taken, and fed.
        size_t taken = 0, fed = 0, row = 0;
        std::string text;
        for (uint64_t deadline = now + Patience; !jobs.empty();) {
            if (now > deadline)
                return false;
            if (!engine.job_valid && engine.keyed && taken < jobs.size() &&
                !(pace == "alone" && taken) && !stalls())
                offer(jobs[taken]);
            engine.in_valid = fed < jobs.size() && !stalls();
            if (engine.in_valid)
                drive(engine.in_row, jobs[fed].rows[row]);
            engine.eval();

            const bool job_goes = engine.job_valid && engine.job_ready;
            if (engine.in_valid && engine.in_ready) {
                if (!row)
                    jobs[fed].firstData = now;
                if (++row == jobs[fed].rows.size())
                    row = 0, fed++;
            }
            tick();
            if (job_goes)
                engine.job_valid = 0, taken++;
            if (engine.out_valid)
                text += sample(engine.out_row);
            if (engine.done) {
                std::cout << jobs[0].offered << ' ' << jobs[0].firstData << ' '
                          << now << ' ' << int(engine.authentic) << ' '
                          << sample(engine.tag) << text << '\n';
                text.clear();
                jobs.pop_front();
                taken--, fed--;
                deadline = now + Patience;
            }
        }
        return true;
    }

  private:
    void tick()
    {
        engine.clock = 1;
        engine.eval();
        engine.clock = 0;
        now++;
    }

    void rekey(const std::string &key)
    {
        drive(engine.key, key);
        engine.reset = 1;
        engine.clock = engine.job_valid = engine.in_valid = 0;
        engine.eval();
        tick();
        engine.reset = 0;
    }

    void offer(Job &job)
    {
        job.offered = now;
        engine.job_valid = 1;
        engine.decrypt = job.decrypt;
        drive(engine.iv, job.iv);
        engine.aad_bytes = job.aadBytes;
        engine.text_bytes = job.textBytes;
        engine.tag_bytes = job.tagBytes % 16;
    }

    bool stalls() { return pace == "stalling" && random() % 2; }

    Vgcm_engine engine;
    const std::string pace;
    std::mt19937 random;
    uint64_t now = 0;
};

} // anonymous namespace

int
main(int, char **argv)
{
    std::vector<std::deque<Job>> by_key;
    for (std::string line; std::getline(std::cin, line);) {
        std::istringstream words(line);
        Job job;
        words >> job.key >> job.decrypt >> job.iv >> job.aadBytes >>
            job.textBytes >> job.tagBytes;
        job.rows.assign(std::istream_iterator<std::string>(words), {});
        if (by_key.empty() || by_key.back().back().key != job.key)
            by_key.emplace_back();
        by_key.back().push_back(job);
    }

    // Registers start at random, so that one which reset forgets is noticed.
    VerilatedContext context;
    context.randReset(2);
    context.randSeed(1);
    Testbench testbench(context, argv[1]);
    for (const auto &jobs : by_key) {
        if (!testbench.run(jobs)) {
            std::cerr << "the engine hung\n";
            return 1;
        }
    }
}
