#ifndef __GEM5_FIRMWARE_RISCV_FIRMWARE_HH__
#define __GEM5_FIRMWARE_RISCV_FIRMWARE_HH__

#include <deque>

#include "machine/devices/board.hh"
#include "mem/port.hh"
#include "params/RiscvFirmware.hh"
#include "sim/workload.hh"

namespace gem5
{

/**
 * Hosts a Board in gem5, whose CPU keeps the registers and takes the traps.
 * This answers for what is on chip, and passes the rest on with no delay. An
 * instruction that the board executes reaches the CPU as a nop.
 */
class RiscvFirmware : public Workload, private cryptoguard::Hart
{
  public:
    PARAMS(RiscvFirmware);
    explicit RiscvFirmware(const Params &p);

    void boot(const cryptoguard::Firmware &given);
    void startCounting() { board->activity.startCounting(); }
    void keepCounts() { board->activity.keepCounts(); }
    std::map<std::string, double> finish();

    Port &getPort(const std::string &if_name,
                  PortID idx = InvalidPortID) override;

    Addr getEntry() const override { return firmware.entry; }
    ByteOrder byteOrder() const override { return ByteOrder::little; }
    loader::Arch getArch() const override;
    const loader::SymbolTable &symtab(ThreadContext *) override
    {
        return symbols;
    }
    bool insertSymbol(const loader::Symbol &symbol) override
    {
        return symbols.insert(symbol);
    }

  private:
    /** One of the CPU's two ports, and the port that goes on to its cache. */
    class Path : public ResponsePort
    {
      public:
        Path(const std::string &name, RiscvFirmware &owner);

        void answerAfter(uint64_t cycles, PacketPtr pkt);

        class Outward : public RequestPort
        {
          public:
            explicit Outward(Path &path)
                : RequestPort(path.name() + "_outward"), path(path)
            {}

          private:
            bool recvTimingResp(PacketPtr pkt) override
            {
                return path.owner.sender->answer(pkt);
            }
            void recvReqRetry() override { path.owner.sender->sendRetryReq(); }

            Path &path;
        } outward;

      private:
        bool recvTimingReq(PacketPtr pkt) override;
        void recvRespRetry() override { outward.sendRetryResp(); }
        Tick recvAtomic(PacketPtr pkt) override;
        void recvFunctional(PacketPtr pkt) override;
        AddrRangeList getAddrRanges() const override { return {}; }

        bool answer(PacketPtr pkt);
        void answerNext();

        RiscvFirmware &owner;
        std::deque<PacketPtr> answers;
        EventFunctionWrapper answerEvent;
    };

    uint64_t pc() const override;
    uint64_t reg(unsigned number) const override;
    void setReg(unsigned number, uint64_t value) override;
    std::string read(uint64_t address, uint64_t size) override;
    void write(uint64_t address, const std::string &bytes) override;
    uint64_t retired() const override;
    uint64_t enabledInterrupts() const override;
    uint64_t status() const override;
    bool inUserMode() const override;
    uint64_t cycles() const override;
    void pause(uint64_t cycles) override;

    ThreadContext &thread() const;
    Tick cycle() const;
    void accessNow(PacketPtr pkt);
    void transferNow(MemCmd command, uint64_t address, std::string &bytes);

    /** These two return false for a packet that is to go to the cache. */
    bool fetch(PacketPtr pkt);
    bool access(PacketPtr pkt);
    void beginInstruction();
    void endInstruction();
    void inspect(PacketPtr fetched);
    void decide(uint16_t first_half);
    void postInterrupts();
    /** Returns false if the run has ended, in that or before. */
    template <typename Action>
    bool guarded(Action action);

    cryptoguard::Firmware firmware{};
    std::optional<cryptoguard::Board> board;
    loader::SymbolTable symbols;
    Path fetches, data;
    /** The one that last passed a packet on. The CPU waits for only one. */
    Path *sender = nullptr;
    EventFunctionWrapper retiredEvent, resumeEvent;
    /** The tick of cycle 0, and that before which nothing is fetched. */
    Tick bootedAt = 0, resumesAt = 0;

    /** The pc of the last instruction, and of the next if that has retired. */
    uint64_t begun = 0;
    std::optional<uint64_t> expected;
    /** Of the instruction in hand: its bits, and what the CPU is shown. */
    uint32_t word = 0;
    std::optional<uint32_t> replacement;
    /** The cause and the address of an exception that the CPU would miss. */
    std::optional<std::pair<uint64_t, uint64_t>> exception;
    bool claimed = false, returns = false, refused = false, stopped = false;
};

} // namespace gem5

#endif // __GEM5_FIRMWARE_RISCV_FIRMWARE_HH__
