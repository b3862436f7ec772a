// SPDX-License-Identifier: GPL-2.0-only
#include "link-loss-model.h"

#include "ns3/double.h"
#include "ns3/mobility-model.h"
#include "ns3/node.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-phy.h"
#include "ns3/spectrum-signal-parameters.h"

#include <complex>
#include <numbers>

using namespace ns3;

namespace netsel
{

constexpr double SILENT_LOSS_DB = 1000;
constexpr double ATTACH_LOSS_DB = 70;
constexpr double BLOCKS_PER_DOPPLER_CYCLE = 50;
constexpr double TURN = 2 * std::numbers::pi;

Fading::Fading(double ricianK, double dopplerHz, int64_t stream)
    : m_directAmplitude(std::sqrt(ricianK / (ricianK + 1))),
      m_rayAmplitude(std::sqrt(1 / (ricianK + 1) / RAYS)),
      m_blockS(1 / (BLOCKS_PER_DOPPLER_CYCLE * dopplerHz))
{
    auto uniform = CreateObject<UniformRandomVariable>();
    uniform->SetStream(stream);
    for (size_t ray = 0; ray < RAYS; ++ray)
    {
        // One ray in each sector keeps the Doppler shifts apart, and so the mean power at 1.
        const double arrivalAngle = std::numbers::pi * (ray + uniform->GetValue()) / RAYS;
        m_radiansPerS[ray] = TURN * dopplerHz * std::cos(arrivalAngle);
        m_phases[ray] = TURN * uniform->GetValue();
    }
}

double
Fading::GetGainDb(double timeS) const
{
    if (m_rayAmplitude == 0)
    {
        return 0;
    }
    const double startS = std::floor(timeS / m_blockS) * m_blockS;
    if (startS != m_blockStartS)
    {
        std::complex<double> field = m_directAmplitude;
        for (size_t ray = 0; ray < RAYS; ++ray)
        {
            field += std::polar(m_rayAmplitude, m_radiansPerS[ray] * startS + m_phases[ray]);
        }
        m_blockStartS = startS;
        m_blockGainDb = 10 * std::log10(std::norm(field));
    }
    return m_blockGainDb;
}

LogComponent LinkLossModel::g_log("NetselLinkLossModel", __FILE__);
NS_OBJECT_ENSURE_REGISTERED(LinkLossModel);

TypeId
LinkLossModel::GetTypeId()
{
    static TypeId tid =
        TypeId("netsel::LinkLossModel")
            .SetParent<PropagationLossModel>()
            .SetGroupName("Netsel")
            .AddAttribute("Exponent",
                          "The path loss exponent between radios that have no table.",
                          DoubleValue(3),
                          MakeDoubleAccessor(&LinkLossModel::m_exponent),
                          MakeDoubleChecker<double>(1, 8))
            .AddAttribute("ReferenceLoss",
                          "Their loss at 1 m, in dB.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&LinkLossModel::m_lossAt1mDb),
                          MakeDoubleChecker<double>())
            .AddAttribute("AttachEnd",
                          "Until then every link is good, so that all terminals attach.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&LinkLossModel::m_attachEnd),
                          MakeTimeChecker(Time(0)));
    return tid;
}

void
LinkLossModel::SetLink(Radio cell,
                       Radio terminal,
                       std::vector<double> lossDb,
                       double stepS,
                       Fading downlink,
                       Fading uplink)
{
    m_links[std::minmax(cell, terminal)] = {cell, std::move(lossDb), stepS, downlink, uplink};
}

void
LinkLossModel::SetSilent(Radio radio, bool silent)
{
    if ((m_silences[radio] += silent ? 1 : -1) == 0)
    {
        m_silences.erase(radio);
    }
    NS_LOG_INFO("node " << radio->GetObject<Node>()->GetId()
                        << (IsSilent(radio) ? " is off the air" : " is on the air"));
}

bool
LinkLossModel::IsSilent(Radio radio) const
{
    return m_silences.contains(radio);
}

double
LinkLossModel::DoCalcRxPower(double txPowerDbm, Ptr<MobilityModel> a, Ptr<MobilityModel> b) const
{
    const Radio from = PeekPointer(a);
    const Radio to = PeekPointer(b);
    if (IsSilent(from) || IsSilent(to))
    {
        return txPowerDbm - SILENT_LOSS_DB;
    }
    const Time now = Simulator::Now();
    if (now < m_attachEnd)
    {
        return txPowerDbm - ATTACH_LOSS_DB;
    }
    const auto found = m_links.find(std::minmax(from, to));
    if (found == m_links.end())
    {
        const double distanceM = std::max(a->GetDistanceFrom(b), 1.0);
        return txPowerDbm - m_lossAt1mDb - 10 * m_exponent * std::log10(distanceM);
    }
    const double nowS = now.GetNanoSeconds() * 1e-9;
    const Link& link = found->second;
    const size_t last = link.lossDb.size() - 1;
    const double position = nowS / link.stepS;
    const size_t before = std::min<size_t>(position, last);
    const double meanLossDb = std::lerp(link.lossDb[before],
                                        link.lossDb[std::min(before + 1, last)],
                                        position - before);
    const Fading& fading = from == link.cell ? link.downlink : link.uplink;
    return txPowerDbm - meanLossDb + fading.GetGainDb(nowS);
}

int64_t
LinkLossModel::DoAssignStreams(int64_t /* stream */)
{
    return 0;
}

SilenceFilter::SilenceFilter(Ptr<const LinkLossModel> model)
    : m_model(model)
{
}

bool
SilenceFilter::DoFilter(Ptr<const SpectrumSignalParameters> signal, Ptr<const SpectrumPhy> receiver)
{
    return m_model->IsSilent(PeekPointer(receiver->GetMobility())) ||
           m_model->IsSilent(PeekPointer(signal->txPhy->GetMobility()));
}

int64_t
SilenceFilter::DoAssignStreams(int64_t /* stream */)
{
    return 0;
}

} // namespace netsel
