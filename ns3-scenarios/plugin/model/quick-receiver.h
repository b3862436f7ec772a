// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_QUICK_RECEIVER_H
#define NETSEL_QUICK_RECEIVER_H

#include "frame-decoder.h"

namespace ns3
{
class WifiMac;
}

namespace netsel
{

/// Runs one radio's FrameDecoder no more often than its MAC needs.
///
/// A radio with nothing to send or receive *rests*: it has no events, and works through the last
/// few frames once it is needed again. One that waits for its turn catches up just before it.
class QuickReceiver
{
  public:
    QuickReceiver(ns3::WifiPhy& phy, bool isUser);

    /// A frame has been sent, and arrives at `start`.
    void Hear(ns3::Ptr<const WifiFrame> frame, ns3::Time start, ns3::Watt_u power);
    /// The radio has started to send.
    void NoteSending();

  private:
    WifiSignal::Use GetUse(const WifiFrame& frame) const;
    bool CanRest() const;
    void Wake();
    void ForgetStaleSignals();
    /// Until when the steps of others' frames can wait.
    ns3::Time GetPatience() const;
    void ScheduleNextStep(ns3::Time patience);
    void OnAlarm();

    ns3::WifiPhy& m_phy;
    ns3::WifiMac& m_mac;
    ns3::ChannelAccessManager& m_access;
    ns3::FrameExchangeManager& m_exchanges;
    const ns3::Mac48Address m_address;
    const uint32_t m_node;
    const bool m_isUser;
    const ns3::Watt_u m_senseThreshold;

    FrameDecoder m_decoder;
    ns3::Time m_effectsEnd; ///< By then no signal so far has any effect left.
    ns3::Time m_freshStart; ///< Of a later signal that the radio is sure to time its slots from.
    ns3::Time m_alarm{ns3::Time::Max()};
    bool m_resting{false};
    bool m_overhearsAll{false}; ///< Once RTS is in use, the MAC's answer depends on every frame.
};

} // namespace netsel

#endif
