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
    bool taken = false;
    const bool goes_on = owner.guarded([&] {
        taken = this == &owner.fetches ? owner.fetch(pkt) : owner.access(pkt);
    });
    owner.refused = goes_on && !taken && !outward.sendTimingReq(pkt);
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
      timerEvent([this] { postInterrupts(); }, name() + ".timer")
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
    guarded([&] {
        board.emplace(firmware, static_cast<Hart &>(*this));
        for (const auto &[address, bytes] : firmware.image)
            write(address, bytes);
        thread().getIsaPtr()->resetThread();
        // gem5 starts with floating point on, where a chip has it off.
        change<RiscvISA::STATUS>(thread(), RiscvISA::MISCREG_STATUS,
                                 [](auto &status) { status.fs = 0; });
        change<RiscvISA::MISA>(thread(), RiscvISA::MISCREG_ISA,
                               [](auto &misa) { misa.rvu = 0; });
        thread().activate();
        postInterrupts();
    });
}

void
RiscvFirmware::finish()
{
    try {
        if (board)
            board->flush();
    } catch (const cg::Failure &fault) {
        fatal("%s: %s", name(), fault.what());
    }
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

bool
RiscvFirmware::takesInterrupts() const
{
    return RiscvISA::STATUS(thread().readMiscReg(RiscvISA::MISCREG_STATUS))
        .mie;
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
        Packet pkt(std::make_shared<Request>(gen.addr(), gen.size(), 0,
                                             Request::funcRequestorId),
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
    const uint64_t pending = board->pending();
    BaseCPU &cpu = *thread().getCpuPtr();
    for (int number :
         {RiscvISA::INT_SOFTWARE_MACHINE, RiscvISA::INT_TIMER_MACHINE}) {
        if (pending >> number & 1)
            cpu.postInterrupt(0, number, 0);
        else
            cpu.clearInterrupt(0, number, 0);
    }
    if (timerEvent.scheduled())
        thread().descheduleInstCountEvent(&timerEvent);
    if (const uint64_t due = board->due(~pending); due != cg::Clock::NeverDue)
        thread().scheduleInstCountEvent(&timerEvent, due);
}

void
RiscvFirmware::beginInstruction()
{
    // An instruction that began and did not retire has taken an exception.
    if (begun && begun->second == retired()) {
        const uint64_t cause = thread().readMiscReg(RiscvISA::MISCREG_MCAUSE);
        board->trapped(cause, begun->first, pc());
    }
    if (board->exitStatus) {
        stopped = true;
        return exitSimLoop("the firmware ended", *board->exitStatus);
    }
    if (!firmware.memoryAt(pc()))
        throw board->cannotFetch(pc(), begun->first);
    begun = {pc(), retired()};
    change<RiscvISA::STATUS>(
        thread(), RiscvISA::MISCREG_STATUS,
        [](auto &status) { status.mpp = RiscvISA::PRV_M; });
    if (retired() >= board->watchFrom())
        board->watch(pc());
}

bool
RiscvFirmware::fetch(PacketPtr pkt)
{
    if (pkt->getAddr() <= pc() && !refused)
        beginInstruction();
    if (stopped)
        return true;
    const cg::Firmware::Memory *memory = firmware.memoryAt(pkt->getAddr());
    if (memory != firmware.memoryAt(pc()))
        throw board->cannotFetch(pkt->getAddr(), pc());
    if (memory->isOnChip()) {
        system->getPhysMem().access(pkt);
        fetches.answerAfter(memory->readCycles, pkt);
    }
    return memory->isOnChip();
}

void
RiscvFirmware::inspect(PacketPtr fetched)
{
    constexpr uint16_t Nop = 0x13;
    uint16_t *halves = fetched->getPtr<uint16_t>();
    if (fetched->getAddr() > pc()) {
        halves[0] = replaced ? 0 : halves[0];
        return;
    }
    const unsigned first = pc() / 2 % 2;
    // Only a jump or a system instruction is worth reading whole.
    const uint16_t low = halves[first];
    const bool may_matter = (low & 0x7f) == 0x73 || (low & 0xfff) == 0x06f ||
                            (low & 0xe003) == 0xa001;
    replaced = false;
    if (!may_matter)
        return;
    const uint32_t word = board->instructionAt(pc());
    if (board->isIdleJump(pc(), word))
        board->idle(pc());
    else if (!(replaced = board->execute(pc(), word)))
        return;
    postInterrupts();
    if (replaced) {
        halves[1] = 0;
        halves[first] = Nop;
    }
}

bool
RiscvFirmware::access(PacketPtr pkt)
{
    const Addr address = pkt->getAddr();
    const unsigned size = pkt->getSize();
    if (const auto *memory = board->memoryFor(address, size, pkt->isWrite())) {
        if (!memory->isOnChip())
            return false;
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
    postInterrupts();
    pkt->makeResponse();
    data.answerAfter(1, pkt);
    return true;
}

} // namespace gem5
