// SPDX-License-Identifier: GPL-2.0-only
#include "frame-decoder.h"

#include "wifi-internals.h"

#include "ns3/preamble-detection-model.h"
#include "ns3/simulator.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-utils.h"

using namespace ns3;

namespace netsel
{
namespace
{

/// The power at which a frame of this width makes a 20 MHz subchannel busy in 802.11ax.
Watt_u
GetSubchannelThreshold(MHz_u width)
{
    static const Watt_u thresholds[] = {DbmToW(-72), DbmToW(-69), DbmToW(-62)};
    return thresholds[(width > 40) + (width > 80)];
}

} // namespace

FrameDecoder::FrameDecoder(WifiPhy& phy)
    : m_phy(phy),
      m_hePhy(*StaticCast<HePhy>(phy.GetPhyEntity(WIFI_MOD_CLASS_HE))),
      m_access(*phy.GetDevice()->GetMac()->GetChannelAccessManager()),
      m_exchanges(*phy.GetDevice()->GetMac()->GetFrameExchangeManager()),
      m_busyUntil(inside::SensedBusyEnd(*phy.GetState())),
      m_draws(dynamic_cast<TimedDraws&>(*inside::DecodingDraws(phy))),
      m_senseThreshold(DbmToW(phy.GetCcaSensitivityThreshold())),
      m_air(*inside::Interference(phy))
{
}

const std::list<WifiSignal>&
FrameDecoder::GetSignals() const
{
    return m_air.signals;
}

void
FrameDecoder::Add(WifiSignal signal)
{
    m_air.signals.push_back(std::move(signal));
}

void
FrameDecoder::Forget(Time time)
{
    m_locked = m_locked && m_locked->end < time ? nullptr : m_locked;
    m_air.signals.remove_if([time](const WifiSignal& signal) { return signal.end < time; });
}

bool
FrameDecoder::IsPhyBusy() const
{
    return inside::FrameBeingDecoded(m_phy) || !inside::PreamblesHeard(m_phy).empty() ||
           inside::SendingEnd(m_phy).IsPending();
}

void
FrameDecoder::CatchUp(Time now)
{
    while (!m_air.signals.empty())
    {
        WifiSignal& signal = *std::ranges::min_element(m_air.signals, {}, &WifiSignal::nextStep);
        if (signal.nextStep > now)
        {
            break;
        }
        const WifiFrame& frame = *signal.frame;
        if (signal.stage == WifiSignal::ON_ITS_WAY)
        {
            Arrive(signal);
        }
        else if (signal.stage == WifiSignal::BEING_DETECTED)
        {
            Detect(signal);
        }
        else if (signal.stage == WifiSignal::UNREADABLE)
        {
            Release(signal);
            SenseEnergy(signal, signal.end);
        }
        else if (signal.part < frame.firstMpdu)
        {
            EndField(signal);
        }
        else
        {
            signal.part < frame.parts.size() ? EndMpdu(signal) : EndFrame(signal);
        }
    }
    Forget(m_locked ? m_locked->start : now);
}

void
FrameDecoder::Arrive(WifiSignal& signal)
{
    const bool forPhy = signal.use == WifiSignal::RECEIVE_IN_FULL;
    if (signal.start == Simulator::Now() &&
        (IsPhyBusy() || (forPhy && !m_locked && IsStrongest(signal))))
    {
        HandOverToPhy(&signal);
    }
    else if (!m_locked)
    {
        signal.stage = WifiSignal::BEING_DETECTED;
        signal.nextStep += WifiPhy::GetPreambleDetectionDuration();
    }
    else
    {
        Release(signal);
        const bool inPayload = m_locked->part >= m_locked->frame->firstMpdu;
        if (!inPayload && signal.end > m_busyUntil)
        {
            SenseEnergy(signal, signal.start);
        }
    }
}

void
FrameDecoder::Detect(WifiSignal& signal)
{
    const Time time = signal.nextStep;
    if (!IsStrongest(signal))
    {
        Release(signal);
        return;
    }
    const MHz_u width = signal.frame->headerWidth;
    const double sinr = m_air.GetSinr(signal, time, width, 1);
    if (!inside::PreambleDetector(m_phy)->IsPreambleDetected(WToDbm(signal.power), sinr, width))
    {
        Release(signal);
        if (signal.end > m_busyUntil)
        {
            SenseEnergy(signal, time);
        }
        return;
    }
    for (WifiSignal& other : m_air.signals)
    {
        if (other.stage == WifiSignal::BEING_DETECTED && &other != &signal)
        {
            Release(other);
        }
    }
    m_locked = &signal;
    signal.stage = WifiSignal::BEING_DECODED;
    StartPart(signal, 0);
}

void
FrameDecoder::EndField(WifiSignal& signal)
{
    const WifiFrame& frame = *signal.frame;
    const Time time = signal.nextStep;
    const WifiPpduField field = frame.parts[signal.part].field;
    const bool lost = field != WIFI_PPDU_FIELD_PREAMBLE && field != WIFI_PPDU_FIELD_TRAINING &&
                      !Decode(signal, signal.part);
    if (lost && field == WIFI_PPDU_FIELD_NON_HT_HEADER)
    {
        // The radio has not learnt the frame's length.
        Release(signal);
        if (signal.end > m_busyUntil)
        {
            SenseEnergy(signal, time);
        }
    }
    else if (lost || (signal.part == frame.lastSignalField &&
                      (frame.txVector.GetNss() > m_phy.GetMaxSupportedRxSpatialStreams() ||
                       frame.payloadWidth > m_phy.GetChannelWidth())))
    {
        signal.stage = WifiSignal::UNREADABLE;
        signal.nextStep = signal.end;
        SetBusy(signal, time, signal.end);
    }
    else
    {
        StartPart(signal, signal.part + 1);
    }
}

void
FrameDecoder::StartPart(WifiSignal& signal, size_t part)
{
    const WifiFrame& frame = *signal.frame;
    const Time time = signal.nextStep;
    if (part == frame.firstMpdu)
    {
        m_mpduResults.clear();
        m_busyUntil = time;
        if (time == Simulator::Now()) // A MAC that waits for an answer is never told late.
        {
            inside::NotePayloadStart(m_exchanges, frame.txVector, signal.end - time);
        }
        inside::LastReception(m_access) = {time, signal.end};
        inside::LastReceptionWasGood(m_access) = true;
        part = signal.use >= WifiSignal::RECEIVE ? part : frame.parts.size();
    }
    signal.part = part;
    signal.nextStep = part < frame.parts.size() ? signal.start + frame.parts[part].end : signal.end;
    if (part < frame.firstMpdu)
    {
        SetBusy(signal, time, signal.nextStep);
    }
}

void
FrameDecoder::EndMpdu(WifiSignal& signal)
{
    const WifiFrame& frame = *signal.frame;
    const size_t index = signal.part - frame.firstMpdu;
    const Time time = signal.nextStep;
    m_mpduResults.push_back(Decode(signal, signal.part));
    StartPart(signal, signal.part + 1);
    if (m_mpduResults.back() && frame.psdu->GetNMpdus() > 1)
    {
        const double sinr =
            m_air.GetSinr(signal, time, frame.payloadWidth, frame.txVector.GetNss());
        m_phy.GetState()->NotifyRxMpdu(Create<const WifiPsdu>(frame.psdu->begin()[index], false),
                                       {sinr, WToDbm(signal.power)},
                                       frame.txVector);
    }
}

void
FrameDecoder::EndFrame(WifiSignal& signal)
{
    const WifiFrame& frame = *signal.frame;
    bool decoded = std::ranges::count(m_mpduResults, true) > 0;
    if (signal.use < WifiSignal::RECEIVE)
    {
        // One MPDU is enough to learn how long to defer.
        for (size_t part = frame.firstMpdu; !decoded && part < frame.parts.size(); ++part)
        {
            decoded = Decode(signal, part);
        }
        m_mpduResults.assign(1, decoded);
    }
    Release(signal);
    inside::LastReceptionWasGood(m_access) = decoded;
    SenseEnergy(signal, signal.end);
    if (decoded && signal.use != WifiSignal::DEFER)
    {
        const uint8_t nss = frame.txVector.GetNss();
        const double sinr = m_air.GetSinr(signal, signal.end, frame.payloadWidth, nss);
        m_phy.GetState()->NotifyRxPsduSucceeded(frame.psdu,
                                                {sinr, WToDbm(signal.power)},
                                                frame.txVector,
                                                SU_STA_ID,
                                                m_mpduResults);
        m_phy.GetState()->NotifyRxPpduOutcome(frame.ppdu,
                                              {sinr, WToDbm(signal.power)},
                                              frame.txVector,
                                              SU_STA_ID,
                                              m_mpduResults);
    }
    else if (decoded)
    {
        Time& navEnd = inside::NavEnd(m_access);
        navEnd = Max(navEnd, signal.end + frame.navDuration);
    }
}

bool
FrameDecoder::IsStrongest(const WifiSignal& signal) const
{
    return std::ranges::none_of(m_air.signals, [&](const WifiSignal& other) {
        const bool sentFirst = other.frame->ppdu->GetUid() < signal.frame->ppdu->GetUid();
        return other.stage == WifiSignal::BEING_DETECTED &&
               (other.power > signal.power || (other.power == signal.power && sentFirst));
    });
}

bool
FrameDecoder::Decode(const WifiSignal& signal, size_t part)
{
    const WifiFrame::Part& span = signal.frame->parts[part];
    return m_draws.GetValueAt(signal.start + span.end) > 1 - m_air.GetSuccessRate(signal, span);
}

void
FrameDecoder::Release(WifiSignal& signal)
{
    signal.stage = WifiSignal::NOISE;
    signal.nextStep = Time::Max();
    m_locked = m_locked == &signal ? nullptr : m_locked;
}

void
FrameDecoder::HandOverToPhy(const WifiSignal* arriving)
{
    const Time now = Simulator::Now();
    auto inBand = [this](const WifiSignal& signal) {
        return RxPowerWattPerChannelBand{{m_phy.GetBand(0), signal.power}};
    };
    for (WifiSignal& signal : m_air.signals)
    {
        if (signal.stage == WifiSignal::ON_ITS_WAY && &signal != arriving)
        {
            continue;
        }
        Release(signal);
        if (!std::exchange(signal.knownToPhy, true) && &signal != arriving && signal.end > now)
        {
            auto power = inBand(signal);
            inside::Interference(m_phy)->Add(signal.frame->ppdu,
                                             signal.end - now,
                                             power,
                                             m_phy.GetCurrentFrequencyRange());
        }
    }
    if (arriving)
    {
        auto power = inBand(*arriving);
        m_phy.StartReceivePreamble(arriving->frame->ppdu, power, arriving->frame->duration);
    }
}

void
FrameDecoder::SenseEnergy(const WifiSignal& signal, Time time)
{
    const Time quiet = m_air.FindQuiet(time, m_senseThreshold);
    // On a wide channel ns-3 also tracks each 20 MHz of it, and when it finds that those have
    // fallen quiet, it takes the medium for idle from then on.
    const auto& subchannels = inside::SubchannelBusyTimes(m_hePhy);
    if (quiet > time || (!subchannels.empty() && subchannels.front().IsStrictlyPositive()))
    {
        SetBusy(signal, time, quiet);
    }
}

void
FrameDecoder::SetBusy(const WifiSignal& signal, Time from, Time until)
{
    if (auto& subchannels = inside::SubchannelBusyTimes(m_hePhy); !subchannels.empty())
    {
        const Watt_u threshold = GetSubchannelThreshold(signal.frame->payloadWidth);
        std::ranges::fill(subchannels, m_air.FindQuiet(from, threshold) - from);
    }
    Time& busyEnd = inside::BusyEnds(m_access).at(WIFI_CHANLIST_PRIMARY);
    if (busyEnd < from)
    {
        CountDownBackoffs(from);
    }
    busyEnd = until;
    m_busyUntil = Max(m_busyUntil, until);
}

void
FrameDecoder::CountDownBackoffs(Time busyFrom)
{
    for (const auto& contender : inside::Contenders(m_access))
    {
        const int64_t left = inside::BackoffSlots(*contender, SINGLE_LINK_OP_ID);
        const Time start = left ? m_access.GetBackoffStartFor(contender) : Time::Max();
        if (start <= busyFrom)
        {
            // With QoS, the boundary at which the idle slots start counts too.
            const Time slot = m_phy.GetSlot();
            const int64_t slots =
                std::min(left, Div(busyFrom - start, slot) + contender->IsQosTxop());
            inside::TakeBackoffSlots(*contender, slots, start + slots * slot, SINGLE_LINK_OP_ID);
        }
    }
}

} // namespace netsel
