// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_FRAME_DECODER_H
#define NETSEL_FRAME_DECODER_H

#include "timed-draws.h"
#include "wifi-air.h"

namespace ns3
{
class ChannelAccessManager;
class FrameExchangeManager;
class HePhy;
} // namespace ns3

namespace netsel
{

/// Decides what one radio makes of the neighbours' frames, and tells its MAC. It follows ns-3's
/// receiver step by step, with the same error model and the same draws, but it can do so after
/// the event. ns-3's own receiver gets the frames of users, and all that arrives while it is busy.
class FrameDecoder
{
  public:
    explicit FrameDecoder(ns3::WifiPhy& phy);

    const std::list<WifiSignal>& GetSignals() const;
    void Add(WifiSignal signal);
    /// Drop the signals that have ended before `time`, whether or not their steps were taken.
    void Forget(ns3::Time time);
    /// Take every step up to `now`. Steps that involve the MAC or the PHY must not be late.
    void CatchUp(ns3::Time now);

    /// Whether ns-3's PHY is sending or receiving.
    bool IsPhyBusy() const;
    /// Give up every reception, and tell ns-3's PHY what is on the air.
    void HandOverToPhy(const WifiSignal* arriving = nullptr);

  private:
    // The steps of a reception, each at the signal's `nextStep`.
    void Arrive(WifiSignal& signal);
    void Detect(WifiSignal& signal);
    void EndField(WifiSignal& signal);
    void EndMpdu(WifiSignal& signal);
    void EndFrame(WifiSignal& signal);

    bool IsStrongest(const WifiSignal& signal) const;
    bool Decode(const WifiSignal& signal, size_t part);
    void StartPart(WifiSignal& signal, size_t part);
    void Release(WifiSignal& signal);
    void SenseEnergy(const WifiSignal& signal, ns3::Time time);
    void SetBusy(const WifiSignal& signal, ns3::Time from, ns3::Time until);
    void CountDownBackoffs(ns3::Time busyFrom);

    ns3::WifiPhy& m_phy;
    ns3::HePhy& m_hePhy;
    ns3::ChannelAccessManager& m_access;
    ns3::FrameExchangeManager& m_exchanges;
    ns3::Time& m_busyUntil; ///< The PHY's own record.
    const TimedDraws& m_draws;
    const ns3::Watt_u m_senseThreshold;

    WifiAir m_air;
    WifiSignal* m_locked{nullptr};
    std::vector<bool> m_mpduResults; ///< Of the locked frame.
};

} // namespace netsel

#endif
