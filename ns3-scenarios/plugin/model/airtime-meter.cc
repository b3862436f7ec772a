// SPDX-License-Identifier: GPL-2.0-only
#include "airtime-meter.h"

#include "quick-wifi-phy.h"
#include "wifi-internals.h"

#include "ns3/mobility-model.h"
#include "ns3/preamble-detection-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/spectrum-phy.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-psdu.h"
#include "ns3/wifi-spectrum-signal-parameters.h"
#include "ns3/wifi-spectrum-value-helper.h"
#include "ns3/wifi-utils.h"

using namespace ns3;

namespace netsel
{
namespace
{

constexpr MHz_u PRIMARY_WIDTH = 20;

double
FindDetectionDbm(WifiPhy& phy)
{
    auto isDetected = [&phy](dBm_u power) {
        const double snr =
            inside::Sinr(*inside::Interference(phy), DbmToW(power), 0, PRIMARY_WIDTH, 1);
        return inside::PreambleDetector(phy)->IsPreambleDetected(power, snr, PRIMARY_WIDTH);
    };
    dBm_u power = phy.GetRxSensitivity();
    while (power < phy.GetCcaSensitivityThreshold() && !isDetected(power))
    {
        power += 1.0 / 16;
    }
    return power;
}

WifiPhy&
GetWifiPhy(Ptr<NetDevice> device)
{
    return *StaticCast<WifiNetDevice>(device)->GetPhy();
}

AirtimeMeter::Frame
DescribeFrame(const WifiPpdu& ppdu, uint32_t senderNode, int64_t endNs)
{
    const auto& psdus = inside::Psdus(const_cast<WifiPpdu&>(ppdu));
    const WifiMacHeader& first = (*psdus.begin()->second->begin())->GetHeader();
    return {GetNowNs(), endNs, senderNode, psdus.size() == 1 ? first.GetAddr1() : Mac48Address()};
}

} // namespace

AirtimeMeter::AirtimeMeter(Ptr<NetDevice> device)
    : accessPoint(*DynamicCast<WifiNetDevice>(device)),
      m_phy(GetWifiPhy(device)),
      m_detectionDbm(FindDetectionDbm(m_phy))
{
    if (auto* quick = dynamic_cast<QuickWifiPhy*>(&m_phy))
    {
        quick->SetMeter(this);
        return;
    }
    if (auto yans = DynamicCast<YansWifiChannel>(m_phy.GetChannel()))
    {
        for (const auto& radio : inside::Radios(*yans))
        {
            Follow(*radio,
                   PeekPointer(radio) == &m_phy ? nullptr : PeekPointer(inside::LossModel(*yans)));
        }
        return;
    }
    Follow(m_phy, nullptr);
    m_phy.TraceConnectWithoutContext("SignalArrival",
                                     MakeCallback(&AirtimeMeter::NoteArrival, this));
}

void
AirtimeMeter::Follow(WifiPhy& sender, PropagationLossModel* loss)
{
    const uint32_t node = sender.GetDevice()->GetNode()->GetId();
    const Callback<void, Ptr<const WifiPpdu>, const WifiTxVector&> note =
        [this, &sender, loss, node](const Ptr<const WifiPpdu>& ppdu, const WifiTxVector&) {
            dBm_u heard = INFINITY;
            if (loss)
            {
                const dBm_u sent = sender.GetTxPowerForTransmission(ppdu) + sender.GetTxGain();
                heard = loss->CalcRxPower(sent, sender.GetMobility(), m_phy.GetMobility()) +
                        m_phy.GetRxGain();
            }
            if (heard >= m_phy.GetRxSensitivity() + RatioToDb(ppdu->GetTxChannelWidth() / 20))
            {
                const Time end = TimeStep(inside::SendingEnd(sender).GetTs());
                NoteFrame(DescribeFrame(*ppdu, node, end.GetNanoSeconds()), heard);
            }
        };
    sender.TraceConnectWithoutContext("SignalTransmission", note);
}

void
AirtimeMeter::NoteArrival(Ptr<const SpectrumSignalParameters> signal,
                          uint32_t senderNode,
                          double powerDbm,
                          Time duration)
{
    const WifiPpdu& ppdu = *static_cast<const WifiSpectrumSignalParameters&>(*signal).ppdu;
    const auto& channel = m_phy.GetOperatingChannel();
    const WifiPhy& sender = GetWifiPhy(signal->txPhy->GetDevice());
    const MHz_u offset = sender.GetFrequency() - channel.GetPrimaryChannelCenterFrequency(20);
    const bool coversPrimary = 2 * std::abs(offset) + PRIMARY_WIDTH <= sender.GetChannelWidth();
    // An answer to a trigger may lie anywhere in the channel.
    if (!coversPrimary || ppdu.GetType() != WIFI_PPDU_TYPE_UL_MU)
    {
        const auto band = m_phy.GetBand(PRIMARY_WIDTH, channel.GetPrimaryChannelIndex(20));
        const Watt_u inBand = WifiSpectrumValueHelper::GetBandPowerW(signal->psd, band.indices);
        powerDbm = 10 * std::log10(inBand) + 30 + m_phy.GetRxGain();
    }
    if (powerDbm >= (coversPrimary ? m_detectionDbm : m_phy.GetCcaSensitivityThreshold()))
    {
        const int64_t endNs = GetNowNs() + duration.GetNanoSeconds();
        m_frames.Add(GetNowNs(), DescribeFrame(ppdu, senderNode, endNs));
    }
}

void
AirtimeMeter::NoteFrame(const Frame& frame, double heardDbm)
{
    if (heardDbm >= m_detectionDbm)
    {
        m_frames.Add(frame.startNs, frame);
    }
}

double
AirtimeMeter::GetBusyShare(const Node& user, int64_t fromNs, int64_t untilNs) const
{
    std::vector<Mac48Address> own;
    for (uint32_t index = 0; index < user.GetNDevices(); ++index)
    {
        if (auto radio = DynamicCast<WifiNetDevice>(user.GetDevice(index)))
        {
            own.push_back(Mac48Address::ConvertFrom(radio->GetAddress()));
        }
    }
    const uint32_t node = user.GetId();
    int64_t busyNs = 0;
    int64_t countedUntilNs = fromNs;
    for (const Frame& frame : m_frames)
    {
        const int64_t startNs = std::max(frame.startNs, countedUntilNs);
        const int64_t endNs = std::min(frame.endNs, untilNs);
        if (startNs < endNs && frame.senderNode != node &&
            std::ranges::count(own, frame.addressee) == 0)
        {
            busyNs += endNs - startNs;
            countedUntilNs = endNs;
        }
    }
    return double(busyNs) / (untilNs - fromNs);
}

} // namespace netsel
