// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_LINUX_CUBIC_H
#define NETSEL_LINUX_CUBIC_H

#include "ns3/tcp-cubic.h"

namespace netsel
{

/// ns-3's Cubic, mended where it departs from Linux's. It obeys ns3::TcpCubic's attributes.
/// Only a LinuxTcpSocket hands it on to the sockets that it accepts.
class LinuxCubic : public ns3::TcpCubic
{
  public:
    static ns3::TypeId GetTypeId();

    void PktsAcked(ns3::Ptr<ns3::TcpSocketState> tcb,
                   uint32_t segmentsAcked,
                   const ns3::Time& smoothedRtt) override;
    void IncreaseWindow(ns3::Ptr<ns3::TcpSocketState> tcb, uint32_t segmentsAcked) override;
    void CongestionStateSet(ns3::Ptr<ns3::TcpSocketState> tcb,
                            const ns3::TcpSocketState::TcpCongState_t state) override;

  private:
    /// ns3::TcpCubic's HyStart attributes, whose fields are private.
    struct HyStartSettings
    {
        bool watchesTrain;
        bool watchesDelay;
        uint64_t lowWindow;
        uint64_t minSamples;
        ns3::Time ackDelta;
        ns3::Time delayMin;
        ns3::Time delayMax;
    };

    /// The acknowledgements of one window of slow start.
    struct Round
    {
        ns3::SequenceNumber32 lastSequence;
        ns3::Time start;
        ns3::Time trainEnd; ///< Of the closely spaced acknowledgements that open the round.
        ns3::Time leastRtt{ns3::Time::Max()};
        uint64_t samples{0};
    };

    void NotifyConstructionCompleted() override;
    /// Take one acknowledgement of slow start, and tell whether the path has filled.
    bool IsPathFull(const ns3::TcpSocketState& tcb);

    HyStartSettings m_settings{};
    Round m_round;
    ns3::Time m_leastRtt{ns3::Time::Max()};
};

} // namespace netsel

#endif
