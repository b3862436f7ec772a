// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BARE_PATH_H
#define NETSEL_BARE_PATH_H

#include "background-load.h"

#include "ns3/net-device.h"

namespace netsel
{

/// Carries a cell's UDP background load from device to device, past the sockets, IP and tunnels.
/// The packets keep their size, and cross every real link. It must outlive the simulation.
class BarePath
{
  public:
    /// `server` and `gateway` are the backhaul's two devices.
    BarePath(ns3::Ptr<ns3::NetDevice> server,
             ns3::Ptr<ns3::NetDevice> gateway,
             ns3::Ptr<ns3::NetDevice> cell);
    virtual ~BarePath();

    /// Add the load of one terminal, in one direction. The path owns it.
    BackgroundLoad* AddTerminalLoad(ns3::Ptr<ns3::NetDevice> terminal,
                                    bool uplink,
                                    uint32_t burstPackets,
                                    int64_t stream);
    /// Add load that crosses the backhaul only.
    BackgroundLoad* AddBackhaulLoad(bool uplink, uint32_t burstPackets, int64_t stream);

  protected:
    /// IPv6's number: a point-to-point device takes only that and IPv4's, and nothing here uses it.
    static constexpr uint16_t PROTOCOL = 0x86dd;

    static bool IsBare(ns3::Ptr<const ns3::Packet> packet);
    /// Have `handler` called with this path's packets that `device` passes to its node.
    void Listen(ns3::Ptr<ns3::NetDevice> device,
                std::function<void(ns3::Ptr<ns3::Packet>)> handler);
    /// Add the next wire on the way to the cell. Packets are `tunnelBytes` longer on it.
    void AddWire(ns3::Ptr<ns3::NetDevice> upper,
                 ns3::Ptr<ns3::NetDevice> lower,
                 uint32_t tunnelBytes);
    /// A packet has come up to the cell.
    void SendToServer(ns3::Ptr<ns3::Packet> packet);
    /// A packet has reached its end.
    void Count(ns3::Ptr<const ns3::Packet> packet);

    const ns3::Ptr<ns3::NetDevice> m_cell;

  private:
    class Load;

    struct Wire
    {
        ns3::Ptr<ns3::NetDevice> upper;
        ns3::Ptr<ns3::NetDevice> lower;
        uint32_t tunnelBytes;
    };

    /// Have the packets that reach this terminal counted.
    virtual void ListenAtTerminal(ns3::Ptr<ns3::NetDevice> terminal) = 0;
    virtual void SendDown(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) = 0;
    virtual void SendUp(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) = 0;

    void SendOverWire(ns3::Ptr<ns3::Packet> packet, size_t wire, bool uplink);
    void ReceiveFromWire(ns3::Ptr<ns3::Packet> packet, size_t wire, bool uplink);

    const uint32_t m_id;
    std::vector<Wire> m_wires;
    std::vector<std::unique_ptr<Load>> m_loads;
};

class WifiBarePath : public BarePath
{
  public:
    WifiBarePath(ns3::Ptr<ns3::NetDevice> server,
                 ns3::Ptr<ns3::NetDevice> gateway,
                 ns3::Ptr<ns3::NetDevice> cell);

  private:
    void ListenAtTerminal(ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendDown(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendUp(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    static void Enqueue(ns3::Ptr<ns3::Packet> packet, ns3::NetDevice& from, ns3::NetDevice& to);
};

class LteBarePath : public BarePath
{
  public:
    LteBarePath(ns3::Ptr<ns3::NetDevice> server,
                ns3::Ptr<ns3::NetDevice> gateway,
                ns3::Ptr<ns3::NetDevice> cell,
                ns3::Ptr<ns3::Node> servingGateway);

  private:
    void ListenAtTerminal(ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendDown(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendUp(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    void AddTunnel(ns3::Ptr<ns3::Node> upper, ns3::Ptr<ns3::Node> lower);
};

} // namespace netsel

#endif
