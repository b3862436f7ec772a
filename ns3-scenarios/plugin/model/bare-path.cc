// SPDX-License-Identifier: GPL-2.0-only
#include "bare-path.h"

#include "ns3/channel.h"
#include "ns3/epc-ue-nas.h"
#include "ns3/eps-bearer-tag.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/lte-enb-net-device.h"
#include "ns3/lte-enb-rrc.h"
#include "ns3/lte-ue-net-device.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/net-device-queue-interface.h"
#include "ns3/qos-utils.h"
#include "ns3/simulator.h"

using namespace ns3;

namespace netsel
{
namespace
{

constexpr uint32_t IP_PACKET_BYTES = 1500;
constexpr uint8_t DEFAULT_BEARER = 1;
constexpr uint32_t GTP_TUNNEL_BYTES = 40; // The headers of IP, UDP and GTP-U.

} // namespace

/// All that a bare packet holds. Tags would not survive LTE's segmentation.
struct BareHeader : Header
{
    TypeId GetInstanceTypeId() const override
    {
        static TypeId tid = TypeId("netsel::BareHeader").SetParent<Header>().SetGroupName("Netsel");
        return tid;
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof(load) + sizeof(path) + sizeof(sentAt);
    }

    void Serialize(Buffer::Iterator start) const override
    {
        start.WriteHtonU32(load);
        start.WriteHtonU32(path);
        start.WriteU64(sentAt);
    }

    uint32_t Deserialize(Buffer::Iterator start) override
    {
        load = start.ReadNtohU32();
        path = start.ReadNtohU32();
        sentAt = start.ReadU64();
        return GetSerializedSize();
    }

    void Print(std::ostream& out) const override
    {
        out << "load=" << load << " path=" << path;
    }

    uint32_t load{0}; ///< Its position in the path. The first byte is zero, unlike that of IP.
    uint32_t path{0}; ///< LTE cells share a wire of the EPC.
    uint64_t sentAt{0};

    static BareHeader Peek(const Packet& packet)
    {
        BareHeader header;
        packet.PeekHeader(header);
        return header;
    }
};

class BarePath::Load : public BackgroundLoad
{
  public:
    Load(BarePath& path, Ptr<NetDevice> terminal, bool uplink, uint32_t burst, int64_t stream)
        : BackgroundLoad(burst, stream),
          terminal(terminal),
          m_path(path),
          m_uplink(uplink)
    {
        m_header.load = path.m_loads.size();
        m_header.path = path.m_id;
    }

    const Ptr<NetDevice> terminal; ///< Null for load on the backhaul only.

  private:
    void Send(uint32_t packets) override
    {
        m_header.sentAt = Simulator::Now().GetTimeStep();
        for (; packets > 0; --packets)
        {
            auto packet = Create<Packet>(IP_PACKET_BYTES - m_header.GetSerializedSize());
            packet->AddHeader(m_header);
            if (m_uplink && terminal)
            {
                m_path.SendUp(packet, terminal);
            }
            else
            {
                m_path.SendOverWire(packet, 0, m_uplink);
            }
        }
    }

    BarePath& m_path;
    bool m_uplink;
    BareHeader m_header;
};

BarePath::BarePath(Ptr<NetDevice> server, Ptr<NetDevice> gateway, Ptr<NetDevice> cell)
    : m_cell(cell),
      m_id(cell->GetNode()->GetId())
{
    AddWire(server, gateway, 0);
}

BarePath::~BarePath() = default;

BackgroundLoad*
BarePath::AddTerminalLoad(Ptr<NetDevice> terminal,
                          bool uplink,
                          uint32_t burstPackets,
                          int64_t stream)
{
    if (terminal && !uplink)
    {
        ListenAtTerminal(terminal);
    }
    m_loads.push_back(std::make_unique<Load>(*this, terminal, uplink, burstPackets, stream));
    return m_loads.back().get();
}

BackgroundLoad*
BarePath::AddBackhaulLoad(bool uplink, uint32_t burstPackets, int64_t stream)
{
    return AddTerminalLoad(nullptr, uplink, burstPackets, stream);
}

bool
BarePath::IsBare(Ptr<const Packet> packet)
{
    uint8_t first;
    return packet->CopyData(&first, 1) && first == 0;
}

void
BarePath::Listen(Ptr<NetDevice> device, std::function<void(Ptr<Packet>)> handler)
{
    auto receive = [this, handler](auto /* device */, Ptr<const Packet> packet, const auto&...) {
        if (BareHeader::Peek(*packet).path == m_id)
        {
            handler(ConstCast<Packet>(packet)); // The device has made it a copy of its own.
        }
    };
    device->GetNode()->RegisterProtocolHandler(receive, PROTOCOL, device);
}

void
BarePath::AddWire(Ptr<NetDevice> upper, Ptr<NetDevice> lower, uint32_t tunnelBytes)
{
    const size_t wire = m_wires.size();
    m_wires.push_back({upper, lower, tunnelBytes});
    Listen(upper, [this, wire](Ptr<Packet> packet) { ReceiveFromWire(packet, wire, true); });
    Listen(lower, [this, wire](Ptr<Packet> packet) { ReceiveFromWire(packet, wire, false); });
}

void
BarePath::SendToServer(Ptr<Packet> packet)
{
    SendOverWire(packet, m_wires.size() - 1, true);
}

void
BarePath::Count(Ptr<const Packet> packet)
{
    const auto header = BareHeader::Peek(*packet);
    m_loads.at(header.load)->NoteDelivered(Simulator::Now() - TimeStep(header.sentAt));
}

void
BarePath::SendOverWire(Ptr<Packet> packet, size_t wire, bool uplink)
{
    const auto& [upper, lower, tunnelBytes] = m_wires[wire];
    if (const uint32_t bytes = IP_PACKET_BYTES + tunnelBytes; packet->GetSize() < bytes)
    {
        packet->AddPaddingAtEnd(bytes - packet->GetSize());
    }
    else if (packet->GetSize() > bytes)
    {
        packet->RemoveAtEnd(packet->GetSize() - bytes);
    }
    (uplink ? lower : upper)->Send(packet, {}, PROTOCOL);
}

void
BarePath::ReceiveFromWire(Ptr<Packet> packet, size_t wire, bool uplink)
{
    const auto& terminal = m_loads.at(BareHeader::Peek(*packet).load)->terminal;
    if (!terminal || (uplink && wire == 0))
    {
        Count(packet);
    }
    else if (uplink || wire + 1 < m_wires.size())
    {
        SendOverWire(packet, uplink ? wire - 1 : wire + 1, uplink);
    }
    else
    {
        packet->RemoveAtEnd(m_wires[wire].tunnelBytes);
        SendDown(packet, terminal);
    }
}

WifiBarePath::WifiBarePath(Ptr<NetDevice> server, Ptr<NetDevice> gateway, Ptr<NetDevice> cell)
    : BarePath(server, gateway, cell)
{
    Listen(cell, [this](Ptr<Packet> packet) { SendToServer(packet); });
}

void
WifiBarePath::ListenAtTerminal(Ptr<NetDevice> terminal)
{
    Listen(terminal, [this](Ptr<Packet> packet) { Count(packet); });
}

void
WifiBarePath::SendDown(Ptr<Packet> packet, Ptr<NetDevice> terminal)
{
    Enqueue(packet, *m_cell, *terminal);
}

void
WifiBarePath::SendUp(Ptr<Packet> packet, Ptr<NetDevice> terminal)
{
    Enqueue(packet, *terminal, *m_cell);
}

void
WifiBarePath::Enqueue(Ptr<Packet> packet, NetDevice& from, NetDevice& to)
{
    // As IP does. A bare packet would otherwise have a better chance at a full queue.
    if (!from.GetObject<NetDeviceQueueInterface>()->GetTxQueue(AC_BE)->IsStopped())
    {
        from.Send(packet, to.GetAddress(), PROTOCOL);
    }
}

LteBarePath::LteBarePath(Ptr<NetDevice> server,
                         Ptr<NetDevice> gateway,
                         Ptr<NetDevice> cell,
                         Ptr<Node> servingGateway)
    : BarePath(server, gateway, cell)
{
    AddTunnel(gateway->GetNode(), servingGateway);
    AddTunnel(servingGateway, cell->GetNode());
    auto device = PeekPointer(StaticCast<LteEnbNetDevice>(cell));
    device->GetRrc()->SetForwardUpCallback([this, device](Ptr<Packet> packet) {
        IsBare(packet) ? SendToServer(packet) : device->Receive(packet);
    });
}

void
LteBarePath::AddTunnel(Ptr<Node> upper, Ptr<Node> lower)
{
    for (uint32_t index = 0; index < lower->GetNDevices(); ++index)
    {
        const auto device = lower->GetDevice(index);
        for (size_t end = 0; device->IsPointToPoint() && end < 2; ++end)
        {
            if (const auto peer = device->GetChannel()->GetDevice(end); peer->GetNode() == upper)
            {
                AddWire(peer, device, GTP_TUNNEL_BYTES);
            }
        }
    }
}

void
LteBarePath::ListenAtTerminal(Ptr<NetDevice> terminal)
{
    auto device = PeekPointer(StaticCast<LteUeNetDevice>(terminal));
    device->GetNas()->SetForwardUpCallback([this, device](Ptr<Packet> packet) {
        IsBare(packet) ? Count(packet) : device->Receive(packet);
    });
}

void
LteBarePath::SendDown(Ptr<Packet> packet, Ptr<NetDevice> terminal)
{
    const uint16_t rnti = StaticCast<LteUeNetDevice>(terminal)->GetRrc()->GetRnti();
    packet->AddPacketTag(EpsBearerTag(rnti, DEFAULT_BEARER));
    m_cell->Send(packet, {}, Ipv4L3Protocol::PROT_NUMBER);
}

void
LteBarePath::SendUp(Ptr<Packet> packet, Ptr<NetDevice> terminal)
{
    auto rrc = StaticCast<LteUeNetDevice>(terminal)->GetRrc();
    rrc->GetAsSapProvider()->SendData(packet, DEFAULT_BEARER);
}

} // namespace netsel
