#include "mem/crypto_guard/cpu_side.hh"

#include <algorithm>

namespace gem5
{

CpuSide::CpuSide(const std::string &name, Owner &owner,
                 const AddrRangeList &ranges, size_t parts)
{
    ports.push_back(
        std::make_unique<Port>(name + ".cpu_side_port", owner, ranges));
    for (size_t i = 0; i < parts; i++)
        ports.push_back(
            std::make_unique<Port>(csprintf("%s.cpu_side_ports[%d]", name, i),
                                   owner, AddrRangeList()));
}

bool
CpuSide::isConnected() const
{
    return std::any_of(ports.begin(), ports.end(),
                       [](const auto &port) { return port->isConnected(); });
}

void
CpuSide::sendRangeChange()
{
    for (auto &port : ports) {
        if (port->isConnected())
            port->sendRangeChange();
    }
}

void
CpuSide::send()
{
    for (auto &port : ports)
        port->send();
}

size_t
CpuSide::waiting() const
{
    size_t total = 0;
    for (const auto &port : ports)
        total += port->responses.size();
    return total;
}

void
CpuSide::patch(PacketPtr write)
{
    for (auto &port : ports) {
        for (PacketPtr response : port->responses)
            write->trySatisfyFunctional(response);
    }
}

void
CpuSide::oweRetry(Port &port)
{
    if (!std::count(owed.begin(), owed.end(), &port))
        owed.push_back(&port);
}

void
CpuSide::sendRetries(const std::function<bool(const Port &)> &has_room)
{
    for (size_t turns = owed.size(); turns; turns--) {
        Port *port = owed.front();
        owed.pop_front();
        if (has_room(*port))
            port->sendRetryReq();
        else
            owed.push_back(port);
    }
}

void
CpuSide::Port::send()
{
    while (!refused && !responses.empty()) {
        refused = !sendTimingResp(responses.front());
        if (!refused)
            responses.pop_front();
    }
}

void
CpuSide::Port::recvRespRetry()
{
    // The crossbar keeps its layer for us only if we send at once.
    refused = false;
    send();
    owner.responsesSent();
}

} // namespace gem5
