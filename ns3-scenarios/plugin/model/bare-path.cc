// SPDX-License-Identifier: GPL-2.0-only
#include "bare-path.h"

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
constexpr int64_t EPC_CROSSING_NS = 2460; // A full packet on its two links of 10 Gbit/s.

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
        return sizeof(load);
    }

    void Serialize(Buffer::Iterator start) const override
    {
        start.WriteHtonU32(load);
    }

    uint32_t Deserialize(Buffer::Iterator start) override
    {
        load = start.ReadNtohU32();
        return sizeof(load);
    }

    void Print(std::ostream& out) const override
    {
        out << "load=" << load;
    }

    uint32_t load{0}; ///< Its position in the path. The first byte is zero, unlike that of IP.
};

} // namespace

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
    }

    const Ptr<NetDevice> terminal; ///< Null for load on the backhaul only.

  private:
    void Send(uint32_t packets) override
    {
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
                (m_uplink ? m_path.m_gateway : m_path.m_server)->Send(packet, {}, PROTOCOL);
            }
        }
    }

    BarePath& m_path;
    bool m_uplink;
    BareHeader m_header;
};

BarePath::BarePath(Ptr<NetDevice> server, Ptr<NetDevice> gateway)
    : m_server(server),
      m_gateway(gateway)
{
    Listen(server, &BarePath::Count);
    Listen(gateway, &BarePath::ReceiveAtGateway);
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
BarePath::Listen(Ptr<NetDevice> device, void (BarePath::*handler)(Ptr<const Packet>))
{
    auto receive = [this, handler](auto /* device */, Ptr<const Packet> packet, const auto&...) {
        (this->*handler)(packet);
    };
    device->GetNode()->RegisterProtocolHandler(receive, PROTOCOL, device);
}

void
BarePath::SendToServer(Ptr<const Packet> packet)
{
    m_gateway->Send(packet->Copy(), {}, PROTOCOL);
}

void
BarePath::Count(Ptr<const Packet> packet)
{
    FindLoad(packet).NoteReceived(BackgroundLoad::PAYLOAD_BYTES);
}

void
BarePath::ReceiveAtGateway(Ptr<const Packet> packet)
{
    const auto terminal = FindLoad(packet).terminal;
    // The wire has done with the packet, so it need not be copied.
    terminal ? SendDown(ConstCast<Packet>(packet), terminal) : Count(packet);
}

BarePath::Load&
BarePath::FindLoad(Ptr<const Packet> packet)
{
    BareHeader header;
    packet->PeekHeader(header);
    return *m_loads.at(header.load);
}

WifiBarePath::WifiBarePath(Ptr<NetDevice> server, Ptr<NetDevice> gateway, Ptr<NetDevice> cell)
    : BarePath(server, gateway),
      m_cell(cell)
{
    Listen(cell, &WifiBarePath::SendToServer);
}

void
WifiBarePath::ListenAtTerminal(Ptr<NetDevice> terminal)
{
    Listen(terminal, &WifiBarePath::Count);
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

LteBarePath::LteBarePath(Ptr<NetDevice> server, Ptr<NetDevice> gateway, Ptr<NetDevice> cell)
    : BarePath(server, gateway),
      m_cell(cell)
{
    auto rrc = StaticCast<LteEnbNetDevice>(cell)->GetRrc();
    rrc->SetForwardUpCallback(MakeCallback(&LteBarePath::ReceiveAtCell, this));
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
    Simulator::Schedule(NanoSeconds(EPC_CROSSING_NS),
                        [this, packet] { m_cell->Send(packet, {}, Ipv4L3Protocol::PROT_NUMBER); });
}

void
LteBarePath::SendUp(Ptr<Packet> packet, Ptr<NetDevice> terminal)
{
    auto rrc = StaticCast<LteUeNetDevice>(terminal)->GetRrc();
    rrc->GetAsSapProvider()->SendData(packet, DEFAULT_BEARER);
}

void
LteBarePath::ReceiveAtCell(Ptr<Packet> packet)
{
    if (IsBare(packet))
    {
        Simulator::Schedule(NanoSeconds(EPC_CROSSING_NS), [this, packet] { SendToServer(packet); });
    }
    else
    {
        StaticCast<LteEnbNetDevice>(m_cell)->Receive(packet);
    }
}

} // namespace netsel
