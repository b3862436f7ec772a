// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FLOW_METER_H
#define NETSEL_FLOW_METER_H

#include "flow-result.h"

#include <cstddef>
#include <unordered_map>
#include <vector>

namespace netsel
{

struct PacketRecord
{
    bool uplink;
    uint32_t ipBytes;
    int64_t sentNs;
    int64_t arrivedNs; ///< Negative until it arrives.
};

/// Matches a flow's data packets at its two ends by IP identification, which a TCP
/// retransmission does not share with the original.
class FlowMeter
{
  public:
    void NoteSent(bool uplink, uint16_t ipId, uint32_t ipBytes);
    /// A packet that its sender had no route for is sent and lost.
    void NoteUnroutable(bool uplink, uint32_t ipBytes);
    void NoteArrived(bool uplink, uint16_t ipId);
    bool HasPacketsInFlight() const;
    /// Set the packet counts, delay, jitter and loss.
    void Fill(FlowResult& result) const;

    std::vector<PacketRecord> packets;

  private:
    std::unordered_map<uint32_t, size_t> m_inFlight;
    int64_t m_arrived{0};
    int64_t m_delaySumNs{0};
    int64_t m_lastDelayNs[2]{-1, -1}; ///< Per direction.
    int64_t m_jitterSumNs{0};
    int64_t m_jitterCount{0};
};

} // namespace netsel

#endif
