// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_PACKET_TRACE_H
#define NETSEL_PACKET_TRACE_H

#include "ns3/nstime.h"
#include "ns3/packet.h"

#include <map>
#include <ostream>
#include <unordered_map>

namespace netsel
{

class Flow;

/// Follows each packet of the flows by a tag on its bytes, which survives tunnels, segmentation
/// and aggregation, and writes a CSV row for it when its flow ends.
class PacketTrace
{
  public:
    /// What is known of a packet on its way. The watchers of `loss-watchers.h` fill it in.
    struct Fate
    {
        const char* droppedAt{nullptr};
        bool wasOnAir{false};
        /// The pieces that have been sent and not received, and when each will be past repeating.
        std::map<int64_t, ns3::Time> missingPieces;
    };

    explicit PacketTrace(std::ostream& rows);

    /// Call it after the flow's meter has noted the packet, if it is data. `tcpFlags` are 0 for
    /// UDP.
    void NoteSent(int64_t id,
                  const Flow& flow,
                  const ns3::Packet& packet,
                  bool uplink,
                  bool isData,
                  uint8_t tcpFlags);
    void NoteArrived(const ns3::Packet& packet);
    void Finish(int64_t id, const Flow& flow);

    /// Tag the headers too that a packet has gained since it was sent.
    static void TagHeaders(const ns3::Packet& packet);
    /// Of the packets of running flows that have bytes in `carrier`.
    std::vector<Fate*> FindFates(const ns3::Packet& carrier);

  private:
    struct Entry : Fate
    {
        const char* kind;
        bool uplink;
        uint32_t ipBytes;
        int64_t sentNs;
        int64_t arrivedNs{-1};
        int64_t meterIndex{-1}; ///< Negative for a packet without data, which no KPI counts.
    };

    static const char* FindPlaceOfLoss(const Entry& packet, bool wasOvertaken);

    std::ostream& m_rows;
    std::unordered_map<int64_t, std::vector<Entry>> m_packetsByFlow;
};

} // namespace netsel

#endif
