// SPDX-License-Identifier: GPL-2.0-only
#include "attachment.h"

#include "backlog.h"
#include "captures.h"
#include "packet-trace.h"
#include "tcp-flow.h"
#include "udp-flow.h"

#include "ns3/ipv4-l3-protocol.h"
#include "ns3/ipv4-list-routing.h"
#include "ns3/ipv4-static-routing.h"
#include "ns3/simulator.h"
#include "ns3/tcp-header.h"
#include "ns3/tcp-l4-protocol.h"
#include "ns3/udp-l4-protocol.h"

using namespace ns3;

namespace netsel
{
namespace
{

// Far above the streams that a script assigns by hand.
constexpr int64_t FIRST_FLOW_STREAM = int64_t{1} << 40;
constexpr int16_t LAST_RESORT_PRIORITY = -100;
constexpr uint32_t UDP_HEADER_BYTES = 8;
constexpr uint32_t LOOPBACK_INTERFACE = 0;

} // namespace

// Not NS_LOG_COMPONENT_DEFINE: a unity build has room for only one of those.
LogComponent Attachment::g_log("NetselAttachment", __FILE__);

Attachment::Attachment(Ptr<Node> terminal, Ptr<Node> server)
    : m_terminal(terminal),
      m_server(server)
{
    for (bool atTerminal : {true, false})
    {
        if (auto ipv4 = (atTerminal ? terminal : server)->GetObject<Ipv4L3Protocol>())
        {
            ipv4->TraceConnectWithoutContext(
                "SendOutgoing",
                MakeCallback(&Attachment::Observe, this).Bind(atTerminal, true));
            ipv4->TraceConnectWithoutContext(
                "LocalDeliver",
                MakeCallback(&Attachment::Observe, this).Bind(atTerminal, false));
        }
    }
}

Attachment::~Attachment() = default;

std::string
Attachment::AddNetwork(const std::string& address,
                       const std::string& serverAddress,
                       const std::string& gateway)
{
    auto ipv4 = m_terminal->GetObject<Ipv4>();
    auto serverIpv4 = m_server->GetObject<Ipv4>();
    if (!ipv4 || !serverIpv4 || serverIpv4->GetNInterfaces() < 2)
    {
        return "the terminal and the server each need an internet stack and an IPv4 address";
    }
    const int32_t interface = ipv4->GetInterfaceForAddress(address.c_str());
    if (interface < 0)
    {
        return "the terminal has no address " + address;
    }
    const Path path{ipv4->GetNetDevice(interface),
                    static_cast<uint32_t>(interface),
                    address.c_str(),
                    m_server,
                    serverAddress.empty() ? serverIpv4->GetAddress(1, 0).GetLocal()
                                          : Ipv4Address(serverAddress.c_str())};
    if (serverIpv4->GetInterfaceForAddress(path.serverAddress) < 0)
    {
        return "the server has no address " + serverAddress;
    }
    if (!HasRoute(path.device, path.serverAddress))
    {
        auto list = DynamicCast<Ipv4ListRouting>(ipv4->GetRoutingProtocol());
        if (list && !(gateway.empty() && path.device->NeedsArp()))
        {
            // Consulted last, so the script's own traffic keeps its routes.
            auto routing = CreateObject<Ipv4StaticRouting>();
            list->AddRoutingProtocol(routing, LAST_RESORT_PRIORITY);
            routing->AddHostRouteTo(path.serverAddress,
                                    gateway.empty() ? path.serverAddress : gateway.c_str(),
                                    interface);
        }
        else if (!LearnsRoutes(m_terminal))
        {
            return "the terminal has no route to the server from " + address + "; add one" +
                   (list ? ", or name the gateway" : "");
        }
    }
    m_paths.push_back(path);
    return "";
}

RouteGap
Attachment::FindRouteGap(uint32_t network) const
{
    const Path& path = m_paths.at(network);
    RouteGap there = FollowRoutes(m_terminal, path.device, path.serverAddress);
    if (!there.problem.empty())
    {
        return {"no route to the server: " + there.problem, there.mayClose};
    }
    RouteGap back = FollowRoutes(m_server, nullptr, path.terminalAddress);
    if (!back.problem.empty())
    {
        return {"no route back from the server: " + back.problem, back.mayClose};
    }
    return {};
}

bool
Attachment::IsConnected(uint32_t network) const
{
    return IsLinkUp(m_paths.at(network).device);
}

void
Attachment::StartFlow(int64_t id,
                      uint32_t network,
                      const TrafficSource& source,
                      int64_t durationUs,
                      int64_t drainUs)
{
    const FlowTimes times{MicroSeconds(source.leadInUs),
                          MicroSeconds(durationUs),
                          MicroSeconds(drainUs),
                          MicroSeconds(source.deadlineUs)};
    auto content = DrawFlowContent(source, durationUs / 1e6, FIRST_FLOW_STREAM + id);
    Ptr<Flow> flow;
    if (content.exchanges.empty())
    {
        flow = Create<UdpFlow>(m_paths.at(network), std::move(content), times);
    }
    else
    {
        flow = Create<TcpFlow>(m_paths.at(network), std::move(content), times);
    }
    m_flows[id] = flow;
    m_liveFlows[{flow->tcp, flow->serverPort}] = {id, PeekPointer(flow)};
    NS_LOG_INFO("flow " << id << " starts from " << flow->path.terminalAddress << " to "
                        << (flow->tcp ? "TCP" : "UDP") << " port " << flow->serverPort);
    flow->Run([this, id, running = PeekPointer(flow)] { Finish(id, *running); });
}

void
Attachment::Observe(bool atTerminal,
                    bool sending,
                    const Ipv4Header& header,
                    Ptr<const Packet> packet,
                    uint32_t interface)
{
    const bool tcp = header.GetProtocol() == TcpL4Protocol::PROT_NUMBER;
    if (m_liveFlows.empty() || !(tcp || header.GetProtocol() == UdpL4Protocol::PROT_NUMBER))
    {
        return;
    }
    // Both transports start with the two ports; TCP's header length and flags follow at 12.
    uint8_t bytes[14]{};
    packet->CopyData(bytes, sizeof(bytes));
    const bool uplink = atTerminal == sending;
    const uint8_t* port = uplink ? bytes + 2 : bytes;
    const auto found = m_liveFlows.find({tcp, static_cast<uint16_t>(port[0] << 8 | port[1])});
    if (found == m_liveFlows.end())
    {
        return;
    }
    Flow& flow = *found->second.second;
    if ((uplink ? header.GetSource() : header.GetDestination()) != flow.path.terminalAddress)
    {
        return;
    }
    // A packet waits on the loopback interface while its route is sought. A reset from a port
    // that has closed is bound to no device, and is no part of the flow.
    flow.packetsMisrouted += atTerminal && interface != flow.path.interface &&
                             interface != LOOPBACK_INTERFACE &&
                             !(tcp && (bytes[13] & TcpHeader::RST));
    // A handshake, an acknowledgement and a reset have none.
    const bool isData = packet->GetSize() > (tcp ? (bytes[12] >> 4) * 4u : UDP_HEADER_BYTES);
    if (isData && sending)
    {
        flow.meter.NoteSent(uplink, header, *packet);
    }
    else if (isData)
    {
        flow.meter.NoteArrived(uplink, header, *packet);
    }
    if (!m_captures)
    {
        return;
    }
    if (atTerminal)
    {
        const auto device = m_terminal->GetObject<Ipv4>()->GetNetDevice(interface);
        m_captures->WritePcap(PeekPointer(device), header, packet);
    }
    if (PacketTrace* trace = m_captures->GetPackets(); trace && sending)
    {
        trace->NoteSent(found->second.first, flow, *packet, uplink, isData, tcp ? bytes[13] : 0);
    }
    else if (trace)
    {
        trace->NoteArrived(*packet);
    }
}

void
Attachment::Finish(int64_t id, const Flow& flow)
{
    m_liveFlows.erase({flow.tcp, flow.serverPort});
    if (PacketTrace* trace = m_captures ? m_captures->GetPackets() : nullptr)
    {
        trace->Finish(id, flow);
    }
    const bool isIdle = std::ranges::none_of(m_liveFlows, [&](const auto& live) {
        return live.second.second->path.device == flow.path.device;
    });
    if (auto backlog = flow.path.device->GetObject<Backlog>(); backlog && isIdle)
    {
        backlog->drop();
    }
}

bool
Attachment::IsSettled(int64_t id) const
{
    return m_flows.at(id)->IsSettled();
}

FlowResult
Attachment::TakeResult(int64_t id)
{
    FlowResult result = m_flows.at(id)->GetResult();
    NS_LOG_INFO("flow " << id << ": " << result.packetsArrived << " of " << result.packetsSent
                        << " packets arrived, " << result.throughputMbps << " Mbit/s");
    m_flows.erase(id);
    return result;
}

void
Attachment::SetCaptures(Captures* captures)
{
    m_captures = captures;
}

void
Attachment::MuteCaptures()
{
    if (m_captures)
    {
        m_captures->Mute();
    }
}

} // namespace netsel
