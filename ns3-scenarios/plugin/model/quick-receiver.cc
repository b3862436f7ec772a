// SPDX-License-Identifier: GPL-2.0-only
#include "quick-receiver.h"

#include "wifi-internals.h"

#include "ns3/simulator.h"
#include "ns3/sta-wifi-mac.h"
#include "ns3/wifi-mac-queue.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-utils.h"

using namespace ns3;

namespace netsel
{

constexpr size_t MAX_SIGNALS_AT_REST = 16;

QuickReceiver::QuickReceiver(WifiPhy& phy, bool isUser)
    : m_phy(phy),
      m_mac(*phy.GetDevice()->GetMac()),
      m_access(*m_mac.GetChannelAccessManager()),
      m_exchanges(*m_mac.GetFrameExchangeManager()),
      m_address(m_mac.GetAddress()),
      m_node(phy.GetDevice()->GetNode()->GetId()),
      m_isUser(isUser),
      m_senseThreshold(DbmToW(phy.GetCcaSensitivityThreshold())),
      m_decoder(phy)
{
    for (const auto& contender : inside::Contenders(m_access))
    {
        const Callback<void, Ptr<const WifiMpdu>> wake = [this, &txop = *contender](const auto&) {
            if (txop.GetAccessStatus(SINGLE_LINK_OP_ID) == Txop::NOT_REQUESTED)
            {
                Wake();
            }
        };
        contender->GetWifiMacQueue()->TraceConnectWithoutContext("Enqueue", wake);
    }
}

void
QuickReceiver::Hear(Ptr<const WifiFrame> frame, Time start, Watt_u power)
{
    if (frame->reservesMedium && !std::exchange(m_overhearsAll, true))
    {
        Wake();
    }
    const WifiSignal::Use use = GetUse(*frame);
    if (use == WifiSignal::DEFER && (m_resting || CanRest()))
    {
        m_resting = true;
        ForgetStaleSignals();
        m_freshStart = start > m_effectsEnd && power >= m_senseThreshold ? start : m_freshStart;
        if (m_decoder.GetSignals().size() > MAX_SIGNALS_AT_REST)
        {
            m_decoder.CatchUp(Simulator::Now());
        }
    }
    else if (m_resting)
    {
        Wake();
    }
    const Time end = start + frame->duration;
    const Time afterError = m_phy.GetSifs() + m_phy.GetAckTxTime();
    m_effectsEnd = Max(m_effectsEnd, end + Max(frame->navDuration, afterError));
    m_decoder.Add({frame, start, end, power, use});
    if (!m_resting)
    {
        ScheduleNextStep(GetPatience());
    }
}

void
QuickReceiver::NoteSending()
{
    Wake();
    m_decoder.HandOverToPhy();
}

WifiSignal::Use
QuickReceiver::GetUse(const WifiFrame& frame) const
{
    // A neighbour never leaves its cell, so a beacon tells it nothing new.
    const auto* station = frame.isBeacon && !m_isUser ? dynamic_cast<StaWifiMac*>(&m_mac) : nullptr;
    const bool isOldNews = station && station->IsAssociated();
    if (frame.addressee == m_address || (frame.addressee.IsGroup() && !isOldNews))
    {
        return m_isUser || frame.fromUser ? WifiSignal::RECEIVE_IN_FULL : WifiSignal::RECEIVE;
    }
    return m_overhearsAll ? WifiSignal::OVERHEAR : WifiSignal::DEFER;
}

bool
QuickReceiver::CanRest() const
{
    auto hasWork = [](const Ptr<Txop>& contender) {
        return contender->GetAccessStatus(SINGLE_LINK_OP_ID) != Txop::NOT_REQUESTED ||
               inside::BackoffSlots(*contender, SINGLE_LINK_OP_ID) > 0 ||
               !contender->GetWifiMacQueue()->IsEmpty();
    };
    auto isAwaited = [](const WifiSignal& signal) {
        return signal.use != WifiSignal::DEFER && signal.stage != WifiSignal::NOISE;
    };
    return std::ranges::none_of(inside::Contenders(m_access), hasWork) &&
           std::ranges::none_of(m_decoder.GetSignals(), isAwaited) && !m_decoder.IsPhyBusy();
}

void
QuickReceiver::Wake()
{
    if (std::exchange(m_resting, false))
    {
        ForgetStaleSignals();
    }
    // A step at this very time has its own event, so that ties fall as they do in ns-3.
    m_decoder.CatchUp(Simulator::Now() - TimeStep(1));
    ScheduleNextStep(Time(0)); // Its turn may be about to change.
}

void
QuickReceiver::ForgetStaleSignals()
{
    if (m_freshStart + WifiPhy::GetPreambleDetectionDuration() <= Simulator::Now())
    {
        m_decoder.Forget(m_freshStart);
    }
}

Time
QuickReceiver::GetPatience() const
{
    const EventId& turn = inside::NextTurn(m_access);
    const bool onlyWaits = !m_overhearsAll && turn.IsPending() &&
                           !m_exchanges.GetWifiTxTimer().IsRunning() && !m_decoder.IsPhyBusy();
    return TimeStep(onlyWaits ? turn.GetTs() - 1 : 0);
}

void
QuickReceiver::ScheduleNextStep(Time patience)
{
    Time next = Time::Max();
    for (const WifiSignal& signal : m_decoder.GetSignals())
    {
        const bool canWait = signal.use == WifiSignal::DEFER;
        next = Min(next, canWait ? Max(signal.nextStep, patience) : signal.nextStep);
    }
    if (next < m_alarm)
    {
        m_alarm = next;
        const Time delay = Max(next - Simulator::Now(), Time(0));
        Simulator::ScheduleWithContext(m_node, delay, &QuickReceiver::OnAlarm, this);
    }
}

void
QuickReceiver::OnAlarm()
{
    // Alarms cannot be cancelled, so this may be one that an earlier one has replaced.
    if (m_alarm <= Simulator::Now())
    {
        m_alarm = Time::Max();
    }
    if (!m_resting)
    {
        m_decoder.CatchUp(Simulator::Now());
        ScheduleNextStep(GetPatience());
    }
}

} // namespace netsel
