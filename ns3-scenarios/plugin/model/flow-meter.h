// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_METER_H
#define NETSEL_FLOW_METER_H

#include "flow-result.h"

#include "ns3/ipv4-header.h"
#include "ns3/nstime.h"
#include "ns3/packet.h"

#include <cstddef>
#include <unordered_map>
#include <vector>

namespace netsel
{

constexpr uint32_t UDP_IP_HEADER_BYTES = 28;

struct PacketRecord
{
    bool uplink;
    uint32_t ipBytes;
    int64_t sentNs;
    int64_t arrivedNs; ///< Negative until it arrives.
};

/// Matches a flow's data packets at its two ends by IP identification, which a TCP
/// retransmission does not share with the original. That has 16 bits, so a packet whose number is
/// still in flight gets a tag instead.
class FlowMeter
{
  public:
    /// Packets sent before `measuredFrom` belong to the lead-in.
    FlowMeter(ns3::Time measuredFrom, ns3::Time deadline);

    void NoteSent(bool uplink, const ns3::Ipv4Header& header, const ns3::Packet& payload);
    /// A packet that its sender had no route for is sent and lost.
    void NoteUnroutable(bool uplink, uint32_t ipBytes);
    void NoteArrived(bool uplink, const ns3::Ipv4Header& header, const ns3::Packet& payload);

    bool IsMeasured(const PacketRecord& packet) const;
    bool HasPacketsInFlight() const;
    /// Set all that the packets alone decide. With `inFrames`, those sent together are one frame.
    void Fill(FlowResult& result, bool inFrames) const;
    /// Set the offered rate and the goodput of a UDP stream whose packets count until `end`.
    void FillStreamRates(FlowResult& result, bool uplink, ns3::Time duration, ns3::Time end) const;

    std::vector<PacketRecord> packets;

  private:
    bool IsLate(const PacketRecord& packet) const;
    double GetLateFrameShare(bool uplink) const;

    const int64_t m_measuredFromNs;
    const int64_t m_deadlineNs;
    std::unordered_map<uint32_t, size_t> m_inFlight;
    std::vector<size_t> m_arrivals; ///< Indices in `packets`, in order of arrival.
    int64_t m_measuredInFlight{0};
    bool m_hasTagged{false};
};

} // namespace netsel

#endif
