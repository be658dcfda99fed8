#include "mem/crypto_guard/core/timing/engine.hh"

#include <algorithm>
#include <cmath>

#include "mem/crypto_guard/core/errors.hh"

namespace cryptoguard
{

namespace
{

Cycles
wholeCycles(double cycles)
{
    return Cycles(std::ceil(cycles - 1e-9));
}

} // anonymous namespace

double
Engine::aes(uint64_t blocks, uint64_t cores) const
{
    return config.aes_cycles +
           (divideUp(blocks, cores) - 1) * config.aes_interval;
}

double
Engine::aesOccupancy(uint64_t blocks) const
{
    return divideUp(blocks, config.lanes) * config.aes_interval;
}

/** What merging the lanes adds: Mozaffari-Kermani's Table 3. */
double
Engine::ghashTail() const
{
    uint64_t steps = 0;
    if (config.ghash_schedule == "logarithmic")
        steps = log2Of(config.lanes);
    else if (config.ghash_schedule == "linear")
        steps = config.lanes - 1;
    return steps * config.multiply_cycles + config.drain_cycles;
}

double
Engine::ghash(uint64_t blocks) const
{
    auto batch = [this](uint64_t n) {
        return n ? divideUp(n, config.lanes) * config.multiply_cycles +
                       ghashTail()
                 : 0;
    };
    const uint64_t limit = config.batch_blocks;
    return limit ? blocks / limit * batch(limit) + batch(blocks % limit)
                 : batch(blocks);
}

/** Zhang's section 6.4, extended to cores that are not pipelined. */
Engine::Timing
Engine::galoisCounterMode(uint64_t blocks, bool masked) const
{
    const double all_pads = aes(blocks + masked, config.lanes);
    const double hashing = ghash(blocks);
    if (config.shared_core)
        return {config.timestamp_cycles + all_pads + hashing, hashing,
                all_pads + hashing};

    // The hash follows the key stream, so the slower of the two sets the pace.
    const double hash_bound = config.aes_cycles + hashing;
    const double aes_bound = aes(blocks, config.lanes) + ghash(1);
    return {config.timestamp_cycles +
                std::max({all_pads, hash_bound, aes_bound}),
            hashing, std::max(aesOccupancy(blocks + masked), hashing)};
}

/** Abdellatif's Eq. 2, plus CCM's first block and its tag mask. */
Engine::Timing
Engine::counterWithCbcMac(uint64_t blocks) const
{
    const double chain = double(blocks + 1) * config.aes_cycles;
    const double both =
        config.lanes == 1 ? chain + aesOccupancy(blocks + 1)
                          : std::max(chain, aes(blocks + 1, config.lanes - 1) +
                                                config.aes_cycles);
    return {config.timestamp_cycles + both, chain - config.aes_cycles, both};
}

/** Pammu's two stages run side by side, on sets of 16 blocks. */
Engine::Timing
Engine::matrixCompressedCcm(uint64_t blocks) const
{
    const uint64_t sets = divideUp(blocks, 16);
    const double authenticate = sets * config.multiply_cycles;
    const double handover = sets * config.drain_cycles;
    const double both =
        std::max(aes(blocks, config.lanes), authenticate) + handover;
    return {config.timestamp_cycles + both, authenticate + handover, both};
}

/** Only the tweak can be encrypted before the data is there. */
Engine::Timing
Engine::xts(uint64_t blocks) const
{
    const double data = aes(blocks, config.lanes);
    return {config.aes_cycles + data, data, aesOccupancy(blocks + 1)};
}

/** There is no timestamp to look up, and only the XOR needs the data. */
Engine::Timing
Engine::counterMode(uint64_t cipher_blocks) const
{
    const double last = config.xor_cycles;
    return {aes(cipher_blocks, config.lanes) + last, last,
            std::max(aesOccupancy(cipher_blocks), last)};
}

/**
 * Twelve rounds start a message, eight follow each whole block, and twelve
 * make the tag. Only the first twelve need no data.
 */
Engine::Timing
Engine::ascon(uint64_t blocks) const
{
    const double twelve = config.aes_cycles;
    const double eight = divideUp(2 * config.aes_cycles, 3);
    const double rest = blocks * eight + twelve;
    return {config.timestamp_cycles + twelve + rest, rest, twelve + rest};
}

Cycles
Engine::interval(Cycles latency, double busiest_unit) const
{
    if (config.issue_cycles)
        return Cycles(config.issue_cycles);
    if (fixed)
        return Cycles(1);
    return std::max(Cycles(1),
                    config.pipelined ? wholeCycles(busiest_unit) : latency);
}

/**
 * CBC-MAC, XTS and Ascon run on the cipher's cores, and software has one core
 * for all. An XOR does not wait for another line's pads.
 */
Unit
Engine::hashUnit() const
{
    const std::string &mode = config.engine_mode;
    const bool own = mode == "amp-mp" || mode == "ctr" || mode == "prince" ||
                     (mode == "gcm" && !config.shared_core);
    return own ? Unit::Hash : Unit::Aes;
}

/**
 * A job's first unit admits jobs at the engine's issue interval, and its
 * second is taken only for its own part. Two parts on one unit share it.
 */
Job
Engine::chain(Cost first, Cost second, double busiest_unit) const
{
    const Cycles whole =
        interval(first.latency + second.latency, busiest_unit);
    first.busy = whole;
    if (!second.latency.count) {
        first.interval = whole;
    } else if (first.unit != second.unit) {
        first.interval = whole;
        second.interval = std::min(whole, second.latency);
    } else if (!first.latency.count) {
        second.interval = whole;
    } else if (config.issue_cycles) {
        // If it were split, a shorter one could let a younger job in between
        // the parts, and so cost more.
        first.interval = whole;
    } else {
        first.interval =
            std::clamp(whole - Cycles(1), Cycles(1), first.latency);
        second.interval = std::max(Cycles(1), whole - first.interval);
    }
    return {first, second};
}

Engine::Timing
Engine::timingOf(uint64_t blocks, bool masked) const
{
    const std::string &mode = config.engine_mode;
    const Timing own = mode == "gcm"      ? galoisCounterMode(blocks, masked)
                       : mode == "ccm"    ? counterWithCbcMac(blocks)
                       : mode == "xts"    ? xts(blocks)
                       : mode == "ctr"    ? counterMode(blocks)
                       : mode == "prince" ? counterMode(2 * blocks)
                       : mode == "ascon"  ? ascon(blocks)
                                          : matrixCompressedCcm(blocks);
    if (!fixed)
        return own;
    // Only a key stream can be made ahead, and XTS and Ascon have none.
    const double total = fixed->count;
    const bool needs_data = mode == "xts" || mode == "ascon";
    return {total, needs_data ? total : std::min(total, own.afterData), 1};
}

Job
Engine::message(uint64_t blocks, bool masked) const
{
    if (config.engine_mode == "none")
        return {};
    const Timing timing = timingOf(blocks, masked);
    const Cycles after_data = wholeCycles(timing.afterData);
    return chain({Unit::Aes, wholeCycles(timing.total) - after_data, {}, {}},
                 {hashUnit(), after_data, {}, {}}, timing.busiestUnit);
}

/** The hash starts on the first pad, so the last may come after that. */
Cost
Engine::pads(Message of) const
{
    const std::string &mode = config.engine_mode;
    require(mode != "ascon", "Ascon has no pads ahead of its data, so a "
                             "scheme cannot use openEarly on its engine");
    // In plain counter mode, the key stream's step has made them all.
    if (fixed || mode == "ctr" || mode == "prince")
        return {};
    const bool chained = mode == "ccm" && config.lanes > 1;
    const Cycles all = wholeCycles(config.timestamp_cycles +
                                   aes(of.blocks, config.lanes - chained));
    const Cycles ahead = message(of.blocks, of.masked).first.latency;
    return {Unit::Aes, std::max(all, ahead) - ahead, {}, {}};
}

Job
Engine::node(uint64_t blocks) const
{
    if (fixed)
        return {alone(hashUnit(), 0, 1), {}};
    return chain({hashUnit(), wholeCycles(ghash(blocks)), {}, {}},
                 {Unit::Aes, Cycles(config.aes_cycles), {}, {}},
                 std::max(ghash(blocks), aesOccupancy(1)));
}

Cost
Engine::alone(Unit unit, double latency, double occupancy) const
{
    return chain({unit, fixed.value_or(wholeCycles(latency)), {}, {}}, {},
                 occupancy)
        .first;
}

Cost
Engine::repeated(Job job, uint64_t count, bool overlapped) const
{
    const Cycles pace =
        overlapped ? job.interval() : std::max(job.latency(), job.interval());
    const Cycles busy = job.interval() * count;
    return {Unit::Aes, pace * (count - 1) + job.latency(), busy, busy};
}

Cost
Engine::costOf(const Step &step) const
{
    const uint64_t blocks = step.message.blocks;
    if (!blocks || config.engine_mode == "none")
        return {};
    switch (step.op) {
    case Op::KeyStream:
        return message(blocks, step.message.masked).first;
    case Op::Finish:
        return message(blocks, step.message.masked).second;
    case Op::Pads:
        return pads(step.message);
    case Op::NodeHash:
        return node(blocks).first;
    case Op::NodeCipher:
        return node(blocks).second;
    case Op::Aes:
        return alone(Unit::Aes, aes(blocks, config.lanes),
                     aesOccupancy(blocks));
    case Op::Hash:
        return alone(hashUnit(), ghash(blocks), ghash(blocks));
    case Op::Sha3: {
        Cost cost = alone(Unit::Hash, blocks * config.sha3_cycles, blocks);
        // It belongs to a message, whose interval is counted already.
        cost.busy = {};
        return cost;
    }
    case Op::NodeStream:
        return repeated(node(blocks), step.count, true);
    default:
        return repeated(message(blocks, step.message.masked), step.count,
                        step.op == Op::MessageStream || fixed);
    }
}

Effort
Engine::effortOf(Message of) const
{
    const std::string &mode = config.engine_mode;
    const uint64_t n = of.blocks;
    if (mode == "gcm")
        return {n + of.masked, n};
    return {mode == "ccm"      ? 2 * (n + 1)
            : mode == "xts"    ? n + 1
            : mode == "ctr"    ? n
            : mode == "prince" ? 2 * n
            : mode == "ascon"  ? 8 * n + 24
                               : n + divideUp(n, 16)};
}

Effort
Engine::effortOf(const Step &step) const
{
    const uint64_t blocks = step.message.blocks;
    if (!blocks || config.engine_mode == "none")
        return {};
    switch (step.op) {
    case Op::Finish:
    case Op::Pads:
    case Op::Sha3:
        return {};
    case Op::Aes:
        return {blocks, 0};
    case Op::Hash:
    case Op::NodeHash:
        return {0, blocks};
    case Op::NodeCipher:
        return {1, 0};
    case Op::NodeStream:
        return {step.count, step.count * blocks};
    default:
        const Effort each = effortOf(step.message);
        return {step.count * each.cipherSteps, step.count * each.hashProducts};
    }
}

} // namespace cryptoguard
