#include "gem5/firmware/riscv_firmware.hh"

#include "arch/generic/isa.hh"
#include "arch/riscv/faults.hh"
#include "arch/riscv/regs/int.hh"
#include "arch/riscv/regs/misc.hh"
#include "base/chunk_generator.hh"
#include "cpu/base.hh"
#include "cpu/thread_context.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

namespace gem5
{

namespace cg = cryptoguard;

namespace
{

template <typename Fields, typename Change>
void
change(ThreadContext &thread, RegIndex csr, Change apply)
{
    Fields fields = thread.readMiscRegNoEffect(csr);
    apply(fields);
    thread.setMiscRegNoEffect(csr, fields);
}

/** Below the CPU, a memory is known only by its first window. */
void
resolve(PacketPtr pkt, const cg::Firmware::Memory &memory)
{
    const Addr physical = memory.physicalOf(pkt->getAddr());
    pkt->setAddr(physical);
    pkt->req->setPaddr(physical);
}

} // anonymous namespace

RiscvFirmware::Path::Path(const std::string &name, RiscvFirmware &owner)
    : ResponsePort(name), outward(*this), owner(owner),
      answerEvent([this] { answerNext(); }, name + ".answer")
{}

void
RiscvFirmware::Path::answerAfter(uint64_t cycles, PacketPtr pkt)
{
    // The CPU splits an access at a line, and takes one answer in a cycle. A
    // memory on chip has no lines, so the first half is answered sooner.
    answers.push_back(pkt);
    owner.reschedule(answerEvent,
                     curTick() + (cycles + 1 - answers.size()) * owner.cycle(),
                     true);
}

void
RiscvFirmware::Path::answerNext()
{
    const PacketPtr pkt = answers.front();
    answers.pop_front();
    if (!answers.empty())
        owner.schedule(answerEvent, curTick() + owner.cycle());
    panic_if(!answer(pkt), "%s: the CPU refused an answer", name());
}

bool
RiscvFirmware::Path::answer(PacketPtr pkt)
{
    if (this == &owner.fetches && !owner.guarded([&] { owner.inspect(pkt); }))
        return true;
    return sendTimingResp(pkt);
}

bool
RiscvFirmware::Path::recvTimingReq(PacketPtr pkt)
{
    const bool is_fetch = this == &owner.fetches;
    if (is_fetch && curTick() < owner.resumesAt) {
        owner.schedule(owner.resumeEvent, owner.resumesAt);
        return false;
    }
    bool taken = false;
    const bool goes_on = owner.guarded(
        [&] { taken = is_fetch ? owner.fetch(pkt) : owner.access(pkt); });
    owner.sender = this;
    owner.refused = goes_on && !taken &&
                    !(owner.params().unified ? owner.data : *this)
                         .outward.sendTimingReq(pkt);
    return !owner.refused;
}

Tick
RiscvFirmware::Path::recvAtomic(PacketPtr)
{
    fatal("%s: firmware runs only on a TimingSimpleCPU", name());
}

void
RiscvFirmware::Path::recvFunctional(PacketPtr pkt)
{
    owner.accessNow(pkt);
}

RiscvFirmware::RiscvFirmware(const Params &p)
    : Workload(p), fetches(name() + ".fetch_port", *this),
      data(name() + ".data_port", *this),
      retiredEvent([this] { guarded([this] { endInstruction(); }); },
                   name() + ".retired"),
      resumeEvent([this] { fetches.sendRetryReq(); }, name() + ".resume")
{}

Port &
RiscvFirmware::getPort(const std::string &if_name, PortID idx)
{
    if (if_name == "fetch_port" || if_name == "data_port")
        return if_name == "fetch_port" ? fetches : data;
    if (if_name == "icache_port" || if_name == "dcache_port")
        return (if_name == "icache_port" ? fetches : data).outward;
    return Workload::getPort(if_name, idx);
}

loader::Arch
RiscvFirmware::getArch() const
{
    return firmware.bits == 32 ? loader::Riscv32 : loader::Riscv64;
}

template <typename Action>
bool
RiscvFirmware::guarded(Action action)
{
    try {
        if (!stopped)
            action();
    } catch (const cg::Failure &fault) {
        stopped = true;
        exitSimLoop("firmware fault: " + fault.status + ": " + fault.what(),
                    1);
    }
    return !stopped;
}

void
RiscvFirmware::boot(const cg::Firmware &given)
{
    fatal_if(board || system->threads.size() != 1,
             "%s boots once, and on one core", name());
    firmware = given;
    bootedAt = resumesAt = curTick();
    expected = firmware.entry;
    guarded([&] {
        board.emplace(firmware, static_cast<Hart &>(*this));
        for (const auto &[address, bytes] : firmware.image)
            write(address, bytes);
        thread().getIsaPtr()->resetThread();
        // gem5 starts with floating point on, where a chip has it off.
        change<RiscvISA::STATUS>(thread(), RiscvISA::MISCREG_STATUS,
                                 [](auto &status) { status.fs = 0; });
        thread().activate();
        thread().scheduleInstCountEvent(&retiredEvent, 1);
    });
}

std::map<std::string, double>
RiscvFirmware::finish()
{
    try {
        if (board)
            board->flush();
    } catch (const cg::Failure &fault) {
        fatal("%s: %s", name(), fault.what());
    }
    return board ? board->figures() : std::map<std::string, double>();
}

ThreadContext &
RiscvFirmware::thread() const
{
    return *system->threads[0];
}

uint64_t
RiscvFirmware::pc() const
{
    return firmware.narrowed(thread().pcState().instAddr());
}

Tick
RiscvFirmware::cycle() const
{
    return thread().getCpuPtr()->clockPeriod();
}

uint64_t
RiscvFirmware::reg(unsigned number) const
{
    return number ? thread().getReg(RiscvISA::intRegClass[number]) : 0;
}

void
RiscvFirmware::setReg(unsigned number, uint64_t value)
{
    thread().setReg(RiscvISA::intRegClass[number], value);
}

uint64_t
RiscvFirmware::retired() const
{
    return thread().getCurrentInstCount();
}

uint64_t
RiscvFirmware::enabledInterrupts() const
{
    return thread().readMiscReg(RiscvISA::MISCREG_IE);
}

uint64_t
RiscvFirmware::status() const
{
    return firmware.narrowed(thread().readMiscReg(RiscvISA::MISCREG_STATUS));
}

bool
RiscvFirmware::inUserMode() const
{
    return thread().readMiscReg(RiscvISA::MISCREG_PRV) == RiscvISA::PRV_U;
}

uint64_t
RiscvFirmware::cycles() const
{
    return (std::max(curTick(), resumesAt) - bootedAt) / cycle();
}

void
RiscvFirmware::pause(uint64_t cycles)
{
    resumesAt = std::max(curTick(), resumesAt);
    if (cycles > (MaxTick - resumesAt) / cycle() / 2)
        throw cg::Failure("time-overflow", cg::OutOfTime().what());
    resumesAt += cycles * cycle();
}

void
RiscvFirmware::accessNow(PacketPtr pkt)
{
    const cg::Firmware::Memory *memory = firmware.memoryAt(pkt->getAddr());
    if (memory && memory->isOnChip())
        system->getPhysMem().functionalAccess(pkt);
    else
        data.outward.sendFunctional(pkt);
}

void
RiscvFirmware::transferNow(MemCmd command, uint64_t address,
                           std::string &bytes)
{
    for (ChunkGenerator gen(address, bytes.size(), system->cacheLineSize());
         !gen.done(); gen.next()) {
        Packet pkt(std::make_shared<Request>(
                       firmware.memoryAt(gen.addr())->physicalOf(gen.addr()),
                       gen.size(), 0, Request::funcRequestorId),
                   command);
        pkt.dataStatic(&bytes[gen.complete()]);
        accessNow(&pkt);
    }
}

std::string
RiscvFirmware::read(uint64_t address, uint64_t size)
{
    std::string bytes(size, 0);
    transferNow(MemCmd::ReadReq, address, bytes);
    return bytes;
}

void
RiscvFirmware::write(uint64_t address, const std::string &bytes)
{
    std::string copy = bytes;
    transferNow(MemCmd::WriteReq, address, copy);
}

void
RiscvFirmware::postInterrupts()
{
    const uint64_t pending = board->pending(enabledInterrupts());
    BaseCPU &cpu = *thread().getCpuPtr();
    for (uint64_t line : Lines) {
        if (pending & line)
            cpu.postInterrupt(0, cg::log2Of(line), 0);
        else
            cpu.clearInterrupt(0, cg::log2Of(line), 0);
    }
}

/** The CPU looks for an interrupt straight after this. */
void
RiscvFirmware::endInstruction()
{
    expected = pc();
    board->between(begun);
    postInterrupts();
    thread().scheduleInstCountEvent(&retiredEvent, retired() + 1);
}

void
RiscvFirmware::beginInstruction()
{
    using namespace RiscvISA;
    if (const auto missed = std::exchange(exception, std::nullopt)) {
        thread().setMiscReg(MISCREG_MCAUSE, missed->first);
        thread().setMiscReg(MISCREG_MTVAL, missed->second);
    }
    if (std::exchange(expected, std::nullopt) != pc() && !board->exitStatus) {
        board->trapped(firmware.narrowed(thread().readMiscReg(MISCREG_MCAUSE)),
                       firmware.narrowed(thread().readMiscReg(MISCREG_MEPC)),
                       pc());
    }
    if (board->exitStatus) {
        stopped = true;
        return exitSimLoop("the firmware ended", *board->exitStatus);
    }
    if (!firmware.memoryAt(pc()))
        throw board->cannotFetch(pc(), begun);
    begun = pc();
}

bool
RiscvFirmware::fetch(PacketPtr pkt)
{
    const Addr address = firmware.narrowed(pkt->req->getVaddr());
    if (refused)
        return false;
    if (address <= pc())
        beginInstruction();
    if (stopped)
        return true;
    const cg::Firmware::Memory *memory = firmware.memoryAt(address);
    if (!memory || memory->readCycles != firmware.memoryAt(pc())->readCycles)
        throw board->cannotFetch(address, pc());
    resolve(pkt, *memory);
    if (memory->isOnChip()) {
        system->getPhysMem().access(pkt);
        fetches.answerAfter(memory->readCycles, pkt);
    }
    return memory->isOnChip();
}

/** Whether the CPU is to be shown another instruction. */
void
RiscvFirmware::decide(uint16_t low)
{
    constexpr uint32_t Nop = 0x13, Flushes = 2 << 20;
    replacement.reset();
    claimed = returns = false;
    // gem5's cm.popretz leaves a0 as it was.
    if (firmware.hasZcmp && (low & 0xff03) == 0xbc02)
        setReg(A0, 0);
    // Only these are worth reading whole.
    const unsigned opcode = low & 0x7f;
    if (opcode != 0x73 && opcode != 0x2f && opcode != 0x0f &&
        (low & 0xfff) != 0x06f && (low & 0xe003) != 0xa001)
        return;
    word = board->instructionAt(pc());
    board->waiting.watches(pc(), word);
    if ((claimed = board->claims(pc(), word))) {
        replacement = Nop;
    } else if (const auto cause = board->misalignment(word)) {
        exception = {*cause, firmware.narrowed(reg(word >> 15 & 31))};
        replacement = cg::Board::Ebreak;
    } else if (cg::Board::managesLine(word) && !(word >> 20)) {
        // A dirty line may be written back at any time, and so also now.
        replacement = word | Flushes;
    }
    returns = word == cg::Board::Mret && !inUserMode();
}

void
RiscvFirmware::inspect(PacketPtr fetched)
{
    uint16_t *halves = fetched->getPtr<uint16_t>();
    const bool is_second = firmware.narrowed(fetched->req->getVaddr()) > pc(),
               straddles = pc() & 2;
    if (!is_second)
        decide(halves[straddles]);
    if (replacement && !is_second)
        halves[straddles] = *replacement;
    if (replacement && is_second == straddles) {
        halves[!straddles] = *replacement >> 16;
        if (claimed)
            board->execute(pc(), word);
    }
    if (returns && is_second == straddles)
        board->returning();
}

bool
RiscvFirmware::access(PacketPtr pkt)
{
    const bool manages = pkt->req->isCacheMaintenance();
    const Addr address = pkt->getAddr();
    const unsigned size = pkt->getSize();
    const auto *memory = board->memoryFor(address, size, pkt->isWrite());
    if (memory)
        resolve(pkt, *memory);
    if (memory && !memory->isOnChip())
        return false;
    if (manages) {
        pkt->makeResponse();
        data.answerAfter(1, pkt);
        return true;
    }
    if (memory) {
        const bool writes = pkt->isWrite();
        system->getPhysMem().access(pkt);
        data.answerAfter(writes ? memory->writeCycles : memory->readCycles,
                         pkt);
        return true;
    }
    if (pkt->isAtomicOp() || pkt->isLLSC() || size > sizeof(uint64_t))
        throw board->cannotSwap(address, pc());
    uint64_t value = 0;
    auto *bytes = reinterpret_cast<uint8_t *>(&value);
    if (pkt->isWrite()) {
        pkt->writeData(bytes);
        board->access(pc(), address, size, value);
    } else {
        value = board->access(pc(), address, size, std::nullopt);
        pkt->setData(bytes);
    }
    pkt->makeResponse();
    data.answerAfter(1, pkt);
    return true;
}

} // namespace gem5
