#ifndef __MACHINE_DEVICES_DEVICE_HH__
#define __MACHINE_DEVICES_DEVICE_HH__

#include <map>
#include <memory>

#include "machine/devices/clock.hh"

namespace cryptoguard
{

class Board;

/**
 * Registers, interrupt lines, and a next time that it is due. As it stands it
 * is harmless. Another kind derives from it, and calls registerDevice().
 */
class Device
{
  public:
    Device(const Firmware::Device &spec, Board &board)
        : spec(spec), board(board)
    {}
    virtual ~Device() = default;

    /** `at` is from the device's start. A load reads from that byte on. */
    virtual uint64_t load(uint64_t at) { return spec.reads; }
    virtual void store(uint64_t at, unsigned size, uint64_t value) {}
    /** Whether it can change by itself, so that to poll it is of use. */
    virtual bool isLive() const { return false; }

    /** The lines that it has raised, as mip has them. */
    virtual uint64_t pending() const { return 0; }
    /** The count of instructions at which it will raise one of these. */
    virtual uint64_t due(uint64_t lines) const { return Clock::NeverDue; }

    const Firmware::Device spec;

  protected:
    Board &board;
};

using DeviceMaker = std::unique_ptr<Device>(const Firmware::Device &, Board &);
/** By the `kind` of a platform file. */
std::map<std::string, DeviceMaker *> &deviceKinds();

template <typename Kind>
bool
registerDevice(const std::string &kind)
{
    DeviceMaker *make = [](const Firmware::Device &spec,
                           Board &board) -> std::unique_ptr<Device> {
        return std::make_unique<Kind>(spec, board);
    };
    return deviceKinds().emplace(kind, make).second;
}

} // namespace cryptoguard

#endif // __MACHINE_DEVICES_DEVICE_HH__
