// SPDX-License-Identifier: GPL-2.0-only
#include "medium-helper.h"

#include "../model/link-loss-model.h"

#include "ns3/mobility-model.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-channel.h"
#include "ns3/yans-wifi-channel.h"

using namespace ns3;

namespace netsel
{
namespace
{

LinkLossModel::Radio
GetRadio(Ptr<Node> node)
{
    return PeekPointer(node->GetObject<MobilityModel>());
}

} // namespace

MediumHelper::MediumHelper()
    : m_model(CreateObject<LinkLossModel>())
{
}

MediumHelper::~MediumHelper() = default;

void
MediumHelper::Install(Ptr<Channel> channel)
{
    if (auto yans = DynamicCast<YansWifiChannel>(channel))
    {
        yans->SetPropagationLossModel(m_model);
        return;
    }
    auto spectrum = DynamicCast<SpectrumChannel>(channel);
    spectrum->AddPropagationLossModel(m_model);
    // Adding chains the models, and LteHelper has put its own on the channel.
    m_model->SetNext(nullptr);
    spectrum->AddSpectrumTransmitFilter(CreateObject<SilenceFilter>(m_model));
}

void
MediumHelper::SetLink(Ptr<Node> cell,
                      Ptr<Node> terminal,
                      const double* lossDb,
                      size_t samples,
                      double stepS,
                      double ricianK,
                      double dopplerHz,
                      int64_t downlinkStream,
                      int64_t uplinkStream)
{
    auto fading = [=](int64_t stream) {
        return dopplerHz > 0 ? Fading(ricianK, dopplerHz, stream) : Fading();
    };
    m_model->SetLink(GetRadio(cell),
                     GetRadio(terminal),
                     {lossDb, lossDb + samples},
                     stepS,
                     fading(downlinkStream),
                     fading(uplinkStream));
}

void
MediumHelper::ScheduleSilence(Ptr<Node> node, double fromS, double untilS)
{
    Simulator::Schedule(Seconds(fromS), &LinkLossModel::SetSilent, m_model, GetRadio(node), true);
    Simulator::Schedule(Seconds(untilS), &LinkLossModel::SetSilent, m_model, GetRadio(node), false);
}

} // namespace netsel
