// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_BARE_PATH_H
#define NETSEL_BARE_PATH_H

#include "background-load.h"

#include "ns3/net-device.h"

namespace netsel
{

/// Carries a cell's UDP background load past the sockets, IP and the EPC. The packets keep their
/// size, and cross the real backhaul and the real radio link. It must outlive the simulation.
class BarePath
{
  public:
    /// `server` and `gateway` are the backhaul's two devices.
    BarePath(ns3::Ptr<ns3::NetDevice> server, ns3::Ptr<ns3::NetDevice> gateway);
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
    /// Have `handler` called with the bare packets that `device` passes to its node.
    void Listen(ns3::Ptr<ns3::NetDevice> device,
                void (BarePath::*handler)(ns3::Ptr<const ns3::Packet>));
    /// A packet has come up to the cell.
    void SendToServer(ns3::Ptr<const ns3::Packet> packet);
    /// A packet has reached its terminal or the server.
    void Count(ns3::Ptr<const ns3::Packet> packet);

  private:
    class Load;

    /// Have the packets that reach this terminal counted.
    virtual void ListenAtTerminal(ns3::Ptr<ns3::NetDevice> terminal) = 0;
    virtual void SendDown(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) = 0;
    virtual void SendUp(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) = 0;

    void ReceiveAtGateway(ns3::Ptr<const ns3::Packet> packet);
    Load& FindLoad(ns3::Ptr<const ns3::Packet> packet);

    ns3::Ptr<ns3::NetDevice> m_server;
    ns3::Ptr<ns3::NetDevice> m_gateway;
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

    ns3::Ptr<ns3::NetDevice> m_cell;
};

class LteBarePath : public BarePath
{
  public:
    LteBarePath(ns3::Ptr<ns3::NetDevice> server,
                ns3::Ptr<ns3::NetDevice> gateway,
                ns3::Ptr<ns3::NetDevice> cell);

  private:
    void ListenAtTerminal(ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendDown(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    void SendUp(ns3::Ptr<ns3::Packet> packet, ns3::Ptr<ns3::NetDevice> terminal) override;
    void ReceiveAtCell(ns3::Ptr<ns3::Packet> packet);

    ns3::Ptr<ns3::NetDevice> m_cell;
};

} // namespace netsel

#endif
