// SPDX-License-Identifier: GPL-2.0-only
#include "flow-meter.h"

#include "ns3/flow-id-tag.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace netsel
{

FlowMeter::FlowMeter(ns3::Time measuredFrom, ns3::Time deadline)
    : m_measuredFromNs(measuredFrom.GetNanoSeconds()),
      m_deadlineNs(deadline.GetNanoSeconds())
{
}

void
FlowMeter::NoteSent(bool uplink, const ns3::Ipv4Header& header, const ns3::Packet& payload)
{
    if (!m_inFlight.emplace(header.GetIdentification() * 2 + uplink, packets.size()).second)
    {
        payload.AddByteTag(ns3::FlowIdTag(packets.size()));
        m_hasTagged = true;
    }
    const uint32_t ipBytes = header.GetSerializedSize() + payload.GetSize();
    packets.push_back({uplink, ipBytes, ns3::Simulator::Now().GetNanoSeconds(), -1});
    m_measuredInFlight += IsMeasured(packets.back());
}

void
FlowMeter::NoteUnroutable(bool uplink, uint32_t ipBytes)
{
    packets.push_back({uplink, ipBytes, ns3::Simulator::Now().GetNanoSeconds(), -1});
}

void
FlowMeter::NoteArrived(bool uplink, const ns3::Ipv4Header& header, const ns3::Packet& payload)
{
    size_t index = packets.size();
    if (ns3::FlowIdTag tag(0); m_hasTagged && payload.FindFirstMatchingByteTag(tag))
    {
        index = tag.GetFlowId();
    }
    else if (const auto entry = m_inFlight.extract(header.GetIdentification() * 2 + uplink))
    {
        index = entry.mapped();
    }
    if (index >= packets.size() || packets[index].arrivedNs >= 0)
    {
        return; // A copy made by a link layer.
    }
    PacketRecord& packet = packets[index];
    packet.arrivedNs = ns3::Simulator::Now().GetNanoSeconds();
    m_arrivals.push_back(index);
    m_measuredInFlight -= IsMeasured(packet);
}

bool
FlowMeter::IsMeasured(const PacketRecord& packet) const
{
    return packet.sentNs >= m_measuredFromNs;
}

bool
FlowMeter::IsLate(const PacketRecord& packet) const
{
    return packet.arrivedNs < 0 || packet.arrivedNs - packet.sentNs > m_deadlineNs;
}

double
FlowMeter::GetLateFrameShare(bool uplink) const
{
    int64_t frames = 0;
    int64_t lateFrames = 0;
    int64_t lastSentNs = -1;
    int64_t lastLateNs = -1;
    for (const PacketRecord& packet : packets)
    {
        if (packet.uplink == uplink && IsMeasured(packet))
        {
            frames += std::exchange(lastSentNs, packet.sentNs) != packet.sentNs;
            lateFrames +=
                IsLate(packet) && std::exchange(lastLateNs, packet.sentNs) != packet.sentNs;
        }
    }
    return frames ? double(lateFrames) / frames : 0;
}

bool
FlowMeter::HasPacketsInFlight() const
{
    return m_measuredInFlight > 0;
}

void
FlowMeter::Fill(FlowResult& result, bool inFrames) const
{
    int64_t latePackets = 0;
    for (const PacketRecord& packet : packets)
    {
        result.packetsSent += IsMeasured(packet);
        latePackets += IsMeasured(packet) && IsLate(packet);
    }

    std::vector<int64_t> delaysNs;
    int64_t lastDelayNs[2]{-1, -1}; // Per direction.
    int64_t jitterSumNs = 0;
    int64_t jitterCount = 0;
    int64_t bytes = 0;
    for (size_t index : m_arrivals)
    {
        const PacketRecord& packet = packets[index];
        if (!IsMeasured(packet))
        {
            continue;
        }
        delaysNs.push_back(packet.arrivedNs - packet.sentNs);
        if (lastDelayNs[packet.uplink] >= 0)
        {
            jitterSumNs += std::abs(delaysNs.back() - lastDelayNs[packet.uplink]);
            ++jitterCount;
        }
        lastDelayNs[packet.uplink] = delaysNs.back();
        bytes += packet.ipBytes;
    }
    if (delaysNs.empty())
    {
        return;
    }

    const int64_t arrived = result.packetsArrived = delaysNs.size();
    const double sent = result.packetsSent;
    result.delayS = std::reduce(delaysNs.begin(), delaysNs.end()) / 1e9 / arrived;
    const auto tail = delaysNs.begin() + (95 * arrived + 99) / 100 - 1;
    std::ranges::nth_element(delaysNs, tail);
    result.delayP95S = *tail / 1e9;
    result.jitterS = jitterCount ? jitterSumNs / 1e9 / jitterCount : NAN;
    result.lossRate = (sent - arrived) / sent;
    result.latePacketShare = latePackets / sent;
    // Pooled, a headset's timely poses would halve the share of its late pictures.
    result.lateShare = inFrames ? std::max(GetLateFrameShare(false), GetLateFrameShare(true))
                                : result.latePacketShare;
    result.dataMb = bytes / 1e6;
}

void
FlowMeter::FillStreamRates(FlowResult& result, bool uplink, ns3::Time duration, ns3::Time end) const
{
    const double mbpsPerByte = 8e-6 / duration.GetSeconds();
    double offeredBytes = 0;
    for (const PacketRecord& packet : packets)
    {
        if (packet.uplink == uplink && IsMeasured(packet))
        {
            offeredBytes += packet.ipBytes - UDP_IP_HEADER_BYTES;
        }
    }
    result.offeredMbps = offeredBytes * mbpsPerByte;

    // Bytes count for as long as they were sent, but from the first arrival. The path's delay then
    // costs nothing, and a queue that empties after the stream has ended gains nothing. Behind a
    // queue longer than the drain gap, the window starts among the packets of the lead-in.
    const auto first = std::ranges::find_if(m_arrivals, [&](size_t index) {
        return packets[index].uplink == uplink && IsMeasured(packets[index]);
    });
    if (first == m_arrivals.end())
    {
        return;
    }
    const int64_t lengthNs = duration.GetNanoSeconds();
    const int64_t untilNs = std::min(packets[*first].arrivedNs + lengthNs, end.GetNanoSeconds());
    const bool isEarly = untilNs - lengthNs < packets[*first].arrivedNs;
    double bytes = 0;
    double firstBytes = 0;
    int64_t lastNs = 0;
    for (auto index = isEarly ? m_arrivals.begin() : first; index != m_arrivals.end(); ++index)
    {
        const PacketRecord& packet = packets[*index];
        if (packet.uplink != uplink || packet.arrivedNs < untilNs - lengthNs)
        {
            continue;
        }
        const double payloadBytes = packet.ipBytes - UDP_IP_HEADER_BYTES;
        if (packet.arrivedNs > untilNs)
        {
            // The stream overran, so only what crossed the link within the window may count: a
            // share of this packet, and none of the one that opened the window.
            bytes += payloadBytes * (untilNs - lastNs) / (packet.arrivedNs - lastNs) - firstBytes;
            break;
        }
        firstBytes = bytes ? firstBytes : payloadBytes;
        bytes += payloadBytes;
        lastNs = packet.arrivedNs;
    }
    result.throughputMbps = std::min(bytes, offeredBytes) * mbpsPerByte;
}

} // namespace netsel
