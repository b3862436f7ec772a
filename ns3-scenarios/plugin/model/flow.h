// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_H
#define NETSEL_FLOW_H

#include "flow-content.h"
#include "flow-meter.h"
#include "goodput-window.h"

#include "ns3/event-id.h"
#include "ns3/ipv4-address.h"
#include "ns3/net-device.h"
#include "ns3/nstime.h"
#include "ns3/socket.h"

namespace ns3
{
class Ipv4EndPoint;
} // namespace ns3

namespace netsel
{

/// The way from a terminal to its server over one network.
struct Path
{
    ns3::Ptr<ns3::NetDevice> device;
    uint32_t interface;
    ns3::Ipv4Address terminalAddress;
    ns3::Ptr<ns3::Node> server;
    ns3::Ipv4Address serverAddress;
};

/// The two ends of one flow. Sockets hold the flow through their callbacks until Close().
class Flow : public ns3::SimpleRefCount<Flow>
{
  public:
    Flow(const Path& path, FlowContent content, ns3::Time duration, bool tcp);
    virtual ~Flow() = default;

    virtual void Start() = 0;
    /// The flow's time is up: nothing more is sent, but packets may still arrive.
    virtual void Stop() = 0;
    virtual void Close();
    FlowResult GetResult() const;

    const Path path;
    const bool tcp;
    uint16_t serverPort;
    FlowMeter meter;
    int64_t packetsMisrouted{0};

  protected:
    const FlowContent m_content;
    const ns3::Time m_start;
    ns3::Time m_goodputTime;
    ns3::Ptr<ns3::Socket> m_terminalSocket;
    ns3::Ptr<ns3::Socket> m_serverSocket;
    ns3::EventId m_nextSend;
    uint64_t m_offeredBytes{0};
    double m_deliveredBytes{0};
};

class UdpFlow : public Flow
{
  public:
    using Flow::Flow;
    void Start() override;
    void Stop() override;
    void Close() override;

  private:
    void ScheduleNext();
    void SendNext();
    void Receive(ns3::Ptr<ns3::Socket> socket);

    size_t m_next{0};
    GoodputWindow m_window{m_goodputTime};
};

class TcpFlow : public Flow
{
  public:
    using Flow::Flow;
    void Start() override;
    void Stop() override;
    void Close() override;

  private:
    void Accept(ns3::Ptr<ns3::Socket> socket, const ns3::Address& peer);
    void ScheduleExchange(ns3::Ptr<ns3::Socket> terminalSocket);
    void Request();
    void Receive(ns3::Ptr<ns3::Socket> socket);
    void Write(ns3::Ptr<ns3::Socket> socket, uint32_t freeBytes);

    ns3::Ptr<ns3::Socket> m_acceptedSocket;
    ns3::Ipv4EndPoint* m_drain{nullptr}; ///< Swallows what reaches the terminal after Stop().
    bool m_stopped{false};
    size_t m_exchange{0};
    uint32_t m_unwrittenBytes[2]{}; ///< Down and up: not yet taken by the send buffer.
    uint32_t m_awaitedBytes{0};     ///< Of the request or the response under way.
};

} // namespace netsel

#endif
