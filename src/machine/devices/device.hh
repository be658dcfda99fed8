#ifndef __MACHINE_DEVICES_DEVICE_HH__
#define __MACHINE_DEVICES_DEVICE_HH__

#include <map>
#include <memory>

#include "machine/devices/clock.hh"

namespace cryptoguard
{

class Board;

/**
 * Registers, and interrupt lines with the times at which they are due. As it
 * stands it is harmless: a register holds what was stored in it. Another kind
 * derives from it, and calls registerDevice().
 */
class Device
{
  public:
    Device(const Firmware::Device &spec, Board &board)
        : spec(spec), board(board)
    {}
    virtual ~Device() = default;

    /**
     * What a load would read from that byte on, where `at` is from the
     * device's start. It is nothing if the device has no such register.
     */
    virtual std::optional<uint64_t> peek(uint64_t at) const
    {
        uint64_t value = 0;
        for (auto byte = held.lower_bound(at);
             byte != held.end() && byte->first < at + 8; ++byte)
            value |= uint64_t(byte->second) << 8 * (byte->first - at);
        return spec.reads.value_or(value);
    }
    /** Whether loaded() would change anything. */
    virtual bool hearsLoad(uint64_t at) const { return false; }
    virtual void loaded(uint64_t at) {}
    virtual void store(uint64_t at, unsigned size, uint64_t value)
    {
        for (unsigned byte = 0; byte < size; byte++)
            held[at + byte] = value >> 8 * byte;
    }
    /** Whether that register follows the clock. */
    virtual bool tellsTime(uint64_t at) const { return false; }

    /** For an interrupt controller: another device's line has changed. */
    virtual void setSource(unsigned source, bool raised) {}
    /** The cycle from which it raises one line of mip. That may be past. */
    virtual uint64_t due(uint64_t line) const { return Clock::NeverDue; }

    const Firmware::Device spec;

  protected:
    Board &board;
    std::map<uint64_t, uint8_t> held;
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
