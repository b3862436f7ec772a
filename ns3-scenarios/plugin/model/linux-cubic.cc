// SPDX-License-Identifier: GPL-2.0-only
#include "linux-cubic.h"

#include "ns3/boolean.h"
#include "ns3/enum.h"
#include "ns3/simulator.h"
#include "ns3/uinteger.h"

using namespace ns3;

namespace netsel
{
namespace
{

template <typename Value>
auto
ReadAttribute(const Object& object, const std::string& name)
{
    Value value;
    object.GetAttribute(name, value);
    return value.Get();
}

} // namespace

TypeId
LinuxCubic::GetTypeId()
{
    static TypeId id =
        TypeId("netsel::LinuxCubic").SetParent<TcpCubic>().AddConstructor<LinuxCubic>();
    return id;
}

void
LinuxCubic::NotifyConstructionCompleted()
{
    const bool enabled = ReadAttribute<BooleanValue>(*this, "HyStart");
    const auto signs = ReadAttribute<EnumValue<HybridSSDetectionMode>>(*this, "HyStartDetect");
    m_settings = {enabled && signs != DELAY,
                  enabled && signs != PACKET_TRAIN,
                  ReadAttribute<UintegerValue>(*this, "HyStartLowWindow"),
                  ReadAttribute<UintegerValue>(*this, "HyStartMinSamples"),
                  ReadAttribute<TimeValue>(*this, "HyStartAckDelta"),
                  ReadAttribute<TimeValue>(*this, "HyStartDelayMin"),
                  ReadAttribute<TimeValue>(*this, "HyStartDelayMax")};
    // ns-3's own waits for the smoothed round trip to double, by when most queues overflow.
    SetAttribute("HyStart", BooleanValue(false));
}

void
LinuxCubic::PktsAcked(Ptr<TcpSocketState> tcb, uint32_t segmentsAcked, const Time& /* smoothed */)
{
    const Time rtt = tcb->m_lastRtt;
    if (rtt.IsZero())
    {
        return;
    }
    TcpCubic::PktsAcked(tcb, segmentsAcked, rtt);
    m_leastRtt = Min(m_leastRtt, rtt);
    if (tcb->m_cWnd < tcb->m_ssThresh && tcb->m_congState != TcpSocketState::CA_RECOVERY &&
        IsPathFull(*tcb))
    {
        tcb->m_ssThresh = tcb->m_cWnd;
    }
}

bool
LinuxCubic::IsPathFull(const TcpSocketState& tcb)
{
    const Time now = Simulator::Now();
    if (tcb.m_lastAckedSeq > m_round.lastSequence)
    {
        m_round = {tcb.m_highTxMark, now, now};
    }
    if (tcb.GetCwndInSegments() < m_settings.lowWindow)
    {
        return false;
    }
    if (now - m_round.trainEnd <= m_settings.ackDelta)
    {
        m_round.trainEnd = now;
    }
    m_round.leastRtt = Min(m_round.leastRtt, tcb.m_lastRtt);
    ++m_round.samples;

    // The window doubles within the round, so an unpaced train of half a round trip fills the path.
    const Time fullTrain = tcb.m_pacing ? m_leastRtt : m_leastRtt / 2;
    const Time queueing = Min(Max(m_leastRtt / 8, m_settings.delayMin), m_settings.delayMax);
    return (m_settings.watchesTrain && m_round.trainEnd - m_round.start > fullTrain) ||
           (m_settings.watchesDelay && m_round.samples > m_settings.minSamples &&
            m_round.leastRtt > m_leastRtt + queueing);
}

void
LinuxCubic::IncreaseWindow(Ptr<TcpSocketState> tcb, uint32_t segmentsAcked)
{
    // At the end of a recovery, ns-3 counts again every segment that was selectively acknowledged.
    const uint32_t newSegments =
        (tcb->m_lastAckedSackedBytes + tcb->m_segmentSize - 1) / tcb->m_segmentSize;
    TcpCubic::IncreaseWindow(tcb, std::min(segmentsAcked, newSegments));
}

void
LinuxCubic::CongestionStateSet(Ptr<TcpSocketState> tcb, const TcpSocketState::TcpCongState_t state)
{
    TcpCubic::CongestionStateSet(tcb, state);
    if (state == TcpSocketState::CA_LOSS)
    {
        // After a timeout the path may be another.
        m_leastRtt = Time::Max();
        m_round = {};
    }
}

} // namespace netsel
