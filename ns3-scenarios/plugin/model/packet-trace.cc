// SPDX-License-Identifier: GPL-2.0-only
#include "packet-trace.h"

#include "flow.h"
#include "recent-log.h"

#include "ns3/tcp-header.h"

using namespace ns3;

namespace netsel
{
namespace
{

constexpr uint32_t IP_HEADER_BYTES = 20;

struct PacketNumberTag : Tag
{
    static TypeId GetTypeId()
    {
        static TypeId tid =
            TypeId("netsel::PacketNumberTag").SetParent<Tag>().SetGroupName("Netsel");
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof(flow) + sizeof(number);
    }

    void Serialize(TagBuffer buffer) const override
    {
        buffer.WriteU64(flow);
        buffer.WriteU32(number);
    }

    void Deserialize(TagBuffer buffer) override
    {
        flow = buffer.ReadU64();
        number = buffer.ReadU32();
    }

    void Print(std::ostream& out) const override
    {
        out << "flow=" << flow << " number=" << number;
    }

    int64_t flow{0};
    uint32_t number{0};
};

const char*
NameControlSegment(uint8_t flags)
{
    if (flags & TcpHeader::SYN)
    {
        return flags & TcpHeader::ACK ? "syn-ack" : "syn";
    }
    return flags & TcpHeader::RST ? "rst" : flags & TcpHeader::FIN ? "fin" : "ack";
}

} // namespace

PacketTrace::PacketTrace(std::ostream& rows)
    : m_rows(rows)
{
    m_rows << "flow,uplink,kind,measured,ip_bytes,sent_ns,arrived_ns,lost_at\n";
}

void
PacketTrace::NoteSent(int64_t id,
                      const Flow& flow,
                      const Packet& packet,
                      bool uplink,
                      bool isData,
                      uint8_t tcpFlags)
{
    auto& packets = m_packetsByFlow[id];
    PacketNumberTag tag;
    tag.flow = id;
    tag.number = packets.size();
    packet.AddByteTag(tag);
    Entry& entry = packets.emplace_back();
    entry.kind = isData ? "data" : NameControlSegment(tcpFlags);
    entry.uplink = uplink;
    entry.ipBytes = IP_HEADER_BYTES + packet.GetSize();
    entry.sentNs = GetNowNs();
    entry.meterIndex = isData ? std::ssize(flow.meter.packets) - 1 : -1;
}

void
PacketTrace::NoteArrived(const Packet& packet)
{
    for (Fate* fate : FindFates(packet))
    {
        int64_t& arrivedNs = static_cast<Entry*>(fate)->arrivedNs;
        arrivedNs = arrivedNs < 0 ? GetNowNs() : arrivedNs;
    }
}

void
PacketTrace::TagHeaders(const Packet& packet)
{
    if (PacketNumberTag tag; packet.FindFirstMatchingByteTag(tag))
    {
        packet.AddByteTag(tag);
    }
}

std::vector<PacketTrace::Fate*>
PacketTrace::FindFates(const Packet& carrier)
{
    std::vector<Fate*> fates;
    for (auto tags = carrier.GetByteTagIterator(); tags.HasNext();)
    {
        if (const auto item = tags.Next(); item.GetTypeId() == PacketNumberTag::GetTypeId())
        {
            PacketNumberTag tag;
            item.GetTag(tag);
            if (const auto flow = m_packetsByFlow.find(tag.flow); flow != m_packetsByFlow.end())
            {
                fates.push_back(&flow->second[tag.number]);
            }
        }
    }
    return fates;
}

const char*
PacketTrace::FindPlaceOfLoss(const Entry& packet, bool wasOvertaken)
{
    if (packet.droppedAt)
    {
        return packet.droppedAt;
    }
    for (const auto& [piece, lastChance] : packet.missingPieces)
    {
        if (wasOvertaken || lastChance < Simulator::Now())
        {
            return "air";
        }
    }
    // Every path keeps a flow's packets in order.
    return wasOvertaken ? "unknown" : "in-transit";
}

void
PacketTrace::Finish(int64_t id, const Flow& flow)
{
    std::vector<Entry> packets = std::move(m_packetsByFlow[id]);
    m_packetsByFlow.erase(id);
    size_t lastArrived[2]{}; // By direction.
    std::vector<bool> wasRouted(flow.meter.packets.size());
    for (size_t number = 0; number < packets.size(); ++number)
    {
        const Entry& packet = packets[number];
        lastArrived[packet.uplink] = packet.arrivedNs < 0 ? lastArrived[packet.uplink] : number;
        if (packet.meterIndex >= 0)
        {
            wasRouted[packet.meterIndex] = true;
        }
    }
    for (int64_t index = 0; index < std::ssize(wasRouted); ++index)
    {
        if (const PacketRecord& data = flow.meter.packets[index]; !wasRouted[index])
        {
            packets.push_back(
                {{"no-route"}, "data", data.uplink, data.ipBytes, data.sentNs, -1, index});
        }
    }
    for (size_t number = 0; number < packets.size(); ++number)
    {
        const Entry& packet = packets[number];
        const auto* data = packet.meterIndex < 0 ? nullptr : &flow.meter.packets[packet.meterIndex];
        const int64_t arrivedNs = data ? data->arrivedNs : packet.arrivedNs;
        m_rows << id << ',' << packet.uplink << ',' << packet.kind << ','
               << (data && flow.meter.IsMeasured(*data)) << ',' << packet.ipBytes << ','
               << packet.sentNs << ',' << arrivedNs << ','
               << (arrivedNs < 0 ? FindPlaceOfLoss(packet, number < lastArrived[packet.uplink])
                                 : "")
               << '\n';
    }
}

} // namespace netsel
