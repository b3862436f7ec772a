// SPDX-License-Identifier: GPL-2.0-only
#include "quick-wifi-phy.h"

#include "airtime-meter.h"
#include "wifi-internals.h"

#include "ns3/mobility-model.h"
#include "ns3/propagation-delay-model.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/simulator.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-utils.h"

using namespace ns3;

namespace netsel
{

NS_OBJECT_ENSURE_REGISTERED(QuickWifiPhy);

TypeId
QuickWifiPhy::GetTypeId()
{
    static TypeId tid = TypeId("netsel::QuickWifiPhy")
                            .SetParent<YansPhy>()
                            .SetGroupName("Netsel")
                            .AddConstructor<QuickWifiPhy>();
    return tid;
}

void
QuickWifiPhy::InstallReceiver(bool isUser)
{
    m_isUser = isUser;
    m_node = GetDevice()->GetNode()->GetId();
    m_receiver.emplace(*this, isUser);
}

void
QuickWifiPhy::SetMeter(AirtimeMeter* meter)
{
    m_meter = meter;
}

void
QuickWifiPhy::StartTx(Ptr<const WifiPpdu> ppdu)
{
    m_receiver->NoteSending();
    const dBm_u sentDbm = GetTxPowerForTransmission(ppdu) + GetTxGain();
    const dB_u widthDb = RatioToDb(ppdu->GetTxChannelWidth() / 20);
    ppdu->ResetTxVector(); // Receivers know only what the headers say.
    const auto frame = Create<WifiFrame>(ppdu, *this, m_isUser);
    auto& channel = *StaticCast<YansWifiChannel>(GetChannel());
    const auto& radios = inside::Radios(channel);
    const auto here = GetMobility();
    const Time now = Simulator::Now();
    const AirtimeMeter::Frame airtime{now.GetNanoSeconds(),
                                      (now + frame->duration).GetNanoSeconds(),
                                      m_node,
                                      frame->addressee};
    if (m_meter)
    {
        m_meter->NoteFrame(airtime, INFINITY);
    }
    m_delays.resize(radios.size(), Time::Min());
    for (size_t index = 0; index < radios.size(); ++index)
    {
        auto& other = static_cast<QuickWifiPhy&>(*radios[index]);
        if (&other == this)
        {
            continue;
        }
        const auto there = other.GetMobility();
        const dBm_u heardDbm =
            inside::LossModel(channel)->CalcRxPower(sentDbm, here, there) + other.GetRxGain();
        if (heardDbm < other.GetRxSensitivity() + widthDb)
        {
            continue;
        }
        if (other.m_meter)
        {
            other.m_meter->NoteFrame(airtime, heardDbm);
        }
        // Only users move.
        if (m_isUser || other.m_isUser || m_delays[index] == Time::Min())
        {
            m_delays[index] = inside::DelayModel(channel)->GetDelay(here, there);
        }
        other.m_receiver->Hear(frame, now + m_delays[index], DbmToW(heardDbm));
    }
}

} // namespace netsel
