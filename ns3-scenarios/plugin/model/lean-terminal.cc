// SPDX-License-Identifier: GPL-2.0-only
#include "lean-terminal.h"

#include "lte-internals.h"

#include "ns3/lte-mi-error-model.h"
#include "ns3/lte-net-device.h"
#include "ns3/node.h"
#include "ns3/simulator.h"

#include <algorithm>
#include <numeric>

using namespace ns3;

namespace netsel
{
namespace
{

constexpr int64_t SOUNDING_START_NS = 928'571; // The last symbol of a subframe.
constexpr int64_t UPLINK_DATA_NS = SOUNDING_START_NS - 1;
constexpr double NEVER_S = 1e9;
constexpr double SAFE_CONTROL_SINR = 1;  // ns-3 loses no control frame above -1 dB.
constexpr size_t TRANSMIT_DIVERSITY = 1; // The mode of control frames, given several antennas.

/// Move each slot of one of the PHY's delay lines a subframe nearer, and the first to the end.
template <typename Slot>
Slot&
Advance(std::vector<Slot>& slots)
{
    std::ranges::rotate(slots, slots.begin() + 1);
    return slots.back();
}

uint32_t
GetNodeId(const Ptr<LteSpectrumPhy>& radio)
{
    return radio->GetDevice()->GetNode()->GetId();
}

} // namespace

LeanTerminal::LeanTerminal(Ptr<LteUePhy> phy, LeanCell& cell)
    : m_cell(cell),
      m_phy(phy),
      m_receiver(phy->GetDlSpectrumPhy()),
      m_powerControl(phy->GetUplinkPowerControl()),
      m_place(m_receiver->GetMobility())
{
    m_receiver->GetChannel()->RemoveRx(m_receiver);
    phy->SetTti(NEVER_S);
}

uint16_t
LeanTerminal::GetRnti() const
{
    return inside::Rnti(*m_phy);
}

void
LeanTerminal::Tick(int64_t nowMs)
{
    if (nowMs % inside::SoundingPeriodMs(*m_phy) == inside::SoundingOffsetMs(*m_phy))
    {
        Simulator::Schedule(NanoSeconds(SOUNDING_START_NS), &LteUePhy::SendSrs, m_phy);
    }
    auto& blocks = Advance(inside::QueuedGrants(*m_phy));
    auto& messages = Advance(inside::QueuedMessages(*m_phy));
    auto& burst = Advance(inside::QueuedBursts(*m_phy));
    if (burst->GetNPackets() > 0)
    {
        // The MAC keeps the packets for a retransmission, and the channel copies them.
        SendData(std::exchange(burst, CreateObject<PacketBurst>()), messages, blocks);
    }
    else if (!messages.empty())
    {
        SendMessages(std::move(messages));
    }
    blocks.clear();
    messages.clear();
    inside::Mac(*m_phy)->SubframeIndication(nowMs / 10 + 1, nowMs % 10 + 1);
}

void
LeanTerminal::SendData(Ptr<PacketBurst> burst,
                       const Messages& messages,
                       const std::vector<int>& blocks)
{
    inside::PowerDbm(*m_phy) = m_powerControl->GetPuschTxPower(blocks);
    m_phy->SetSubChannelsForTransmission(blocks);
    m_phy->GetUlSpectrumPhy()->StartTxDataFrame(burst, messages, NanoSeconds(UPLINK_DATA_NS));
}

void
LeanTerminal::SendMessages(Messages messages)
{
    // ns-3 sends these with no power and no errors, so they need no channel.
    if (IsCutOff(m_cell.place))
    {
        return;
    }
    auto frame = Create<LteSpectrumSignalParametersDataFrame>();
    frame->cellId = m_cell.id;
    frame->duration = NanoSeconds(UPLINK_DATA_NS);
    frame->ctrlMsgList = std::move(messages);
    Simulator::ScheduleWithContext(GetNodeId(m_cell.receiver),
                                   Time(0),
                                   &LteSpectrumPhy::StartRxData,
                                   m_cell.receiver,
                                   frame);
}

void
LeanTerminal::ForgetFrames()
{
    if (std::exchange(m_heardData, false))
    {
        m_dataInterferers.swap(m_interferers);
    }
    m_wanted.reset();
    m_interferers.clear();
}

void
LeanTerminal::HearOtherCell(const Ptr<MobilityModel>& sender, const Ptr<const SpectrumValue>& psd)
{
    if (!IsCutOff(sender))
    {
        m_interferers.push_back({psd, GetGainDb(sender)});
    }
}

void
LeanTerminal::HearControl(const LteSpectrumSignalParametersDlCtrlFrame& frame)
{
    if (!IsCutOff(m_cell.place))
    {
        m_wanted = {frame.psd, GetGainDb(m_cell.place)};
    }
}

void
LeanTerminal::HearData(const LteSpectrumSignalParametersDataFrame& frame)
{
    m_heardData = !IsCutOff(m_cell.place);
    if (m_heardData && !inside::ExpectedBlocks(*m_receiver).empty())
    {
        m_wanted = {frame.psd, GetGainDb(m_cell.place)};
        Simulator::ScheduleWithContext(GetNodeId(m_receiver),
                                       frame.duration,
                                       &LeanTerminal::EndData,
                                       this,
                                       frame.packetBurst);
    }
}

void
LeanTerminal::EndControl(Messages messages, double sentDbm)
{
    if (!m_wanted)
    {
        return;
    }
    m_powerControl->SetRsrp(sentDbm + m_wanted->gainDb);
    if (const Time now = Simulator::Now();
        now > inside::LastCqiTime(*m_phy) + inside::CqiPeriod(*m_phy))
    {
        inside::LastCqiTime(*m_phy) = now;
        ReportCqi();
    }
    m_dataInterferers.clear();
    // ns-3 draws for every frame, so this does too.
    const double draw = inside::ErrorDraws(*m_receiver)->GetValue();
    if (!messages.empty() && draw > GetControlErrorRate())
    {
        m_phy->ReceiveLteControlMessageList(std::move(messages));
    }
}

double
LeanTerminal::GetControlErrorRate() const
{
    SpectrumValue sinr = GetSinr(m_interferers);
    if (inside::AntennaMode(*m_phy) > 0)
    {
        sinr *= inside::AntennaModeGains(*m_phy)[TRANSMIT_DIVERSITY];
    }
    return std::ranges::min(sinr.GetValues()) > SAFE_CONTROL_SINR
               ? 0
               : LteMiErrorModel::GetPcfichPdcchError(sinr);
}

void
LeanTerminal::EndData(Ptr<PacketBurst> burst)
{
    // The terminals share the burst, as each takes only its own packets.
    inside::ArrivingBursts(*m_receiver).push_back(burst);
    m_receiver->UpdateSinrPerceived(GetSinr(m_interferers));
    m_receiver->SetState(LteSpectrumPhy::RX_DATA);
    inside::DecodeData(*m_receiver);
}

void
LeanTerminal::ReportCqi()
{
    const uint8_t mode = inside::AntennaMode(*m_phy);
    const size_t layers = TransmissionModesLayers::TxMode2LayerNum(mode);
    const size_t groupBlocks = m_phy->GetRbgSize();
    SpectrumValue sinr = GetSinr(m_dataInterferers);
    sinr *= inside::AntennaModeGains(*m_phy)[mode];
    const std::span all(sinr.GetValues());
    // Blocks past the last whole group carry no data. ns-3 gives them a mean of the others.
    const auto grouped = all.first(all.size() - all.size() % groupBlocks);
    std::ranges::fill(all.subspan(grouped.size()),
                      std::reduce(grouped.begin(), grouped.end() - 1) / (grouped.size() - 1));

    CqiListElement_s wideband{};
    wideband.m_cqiType = CqiListElement_s::P10;
    wideband.m_wbCqi.assign(layers, m_cell.widebandCqis.GetCqi(all));
    CqiListElement_s subbands{};
    subbands.m_cqiType = CqiListElement_s::A30;
    auto& groups = subbands.m_sbMeasResult.m_higherLayerSelected;
    groups.resize(grouped.size() / groupBlocks);
    for (size_t index = 0; index < groups.size(); ++index)
    {
        const auto group = grouped.subspan(index * groupBlocks, groupBlocks);
        groups[index].m_sbCqi.assign(layers, m_cell.subbandCqis.GetCqi(group));
    }
    for (auto* report : {&wideband, &subbands})
    {
        report->m_rnti = GetRnti();
        auto message = Create<DlCqiLteControlMessage>();
        message->SetDlCqi(std::move(*report));
        m_phy->SetControlMessages(message);
    }
}

bool
LeanTerminal::IsCutOff(const Ptr<MobilityModel>& other) const
{
    return m_cell.air->IsSilent(PeekPointer(m_place)) || m_cell.air->IsSilent(PeekPointer(other));
}

double
LeanTerminal::GetGainDb(const Ptr<MobilityModel>& sender) const
{
    // ns-3's channel applies no loss between radios in one spot.
    return sender->GetPosition() == m_place->GetPosition()
               ? 0
               : m_cell.air->CalcRxPower(0, sender, m_place);
}

SpectrumValue
LeanTerminal::GetSinr(const std::vector<Arrival>& interferers) const
{
    SpectrumValue sinr = *inside::Noise(*m_phy);
    auto apply = [&values = sinr.GetValues()](const Arrival& arrival, auto combine) {
        const double gain = std::pow(10, arrival.gainDb / 10);
        const auto& sent = arrival.sentPsd->GetValues();
        for (size_t block = 0; block < values.size(); ++block)
        {
            values[block] = combine(sent[block] * gain, values[block]);
        }
    };
    for (const Arrival& interferer : interferers)
    {
        apply(interferer, std::plus());
    }
    apply(*m_wanted, std::divides());
    return sinr;
}

} // namespace netsel
