// SPDX-License-Identifier: GPL-2.0-only
#include "lean-terminal-group.h"

#include "ns3/lte-enb-phy.h"
#include "ns3/lte-spectrum-value-helper.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-channel.h"

using namespace ns3;

namespace netsel
{
namespace
{

constexpr int64_t DOWNLINK_DATA_START_NS = 214'286; // After three symbols of control.

LeanCell
DescribeCell(Ptr<LteEnbNetDevice> cell)
{
    auto phy = cell->GetPhy();
    auto air = phy->GetDlSpectrumPhy()->GetChannel()->GetPropagationLossModel();
    return {cell->GetCellId(),
            phy->GetUlSpectrumPhy(),
            phy->GetUlSpectrumPhy()->GetMobility(),
            DynamicCast<LinkLossModel>(air),
            CqiTable(cell->GetDlBandwidth()),
            CqiTable(phy->GetRbgSize())};
}

Time
GetTimeToNextSubframe()
{
    return MilliSeconds(Simulator::Now().GetMilliSeconds() + 1) - Simulator::Now();
}

/// Zero for a broadcast, which tells a connected terminal nothing new.
uint16_t
GetAddressee(LteControlMessage& message)
{
    switch (message.GetMessageType())
    {
    case LteControlMessage::DL_DCI:
        return static_cast<DlDciLteControlMessage&>(message).GetDci().m_rnti;
    case LteControlMessage::UL_DCI:
        return static_cast<UlDciLteControlMessage&>(message).GetDci().m_rnti;
    default:
        return 0;
    }
}

} // namespace

TypeId
LeanTerminalGroup::GetTypeId()
{
    static TypeId tid =
        TypeId("netsel::LeanTerminalGroup").SetParent<Object>().SetGroupName("Netsel");
    return tid;
}

LeanTerminalGroup::LeanTerminalGroup(Ptr<LteEnbNetDevice> cell)
    : m_cell(DescribeCell(cell)),
      m_band(LteSpectrumValueHelper::GetSpectrumModel(cell->GetDlEarfcn(), cell->GetDlBandwidth()))
{
    // Just before a data frame no terminal is receiving, or has anything to remember.
    Simulator::Schedule(GetTimeToNextSubframe() + NanoSeconds(DOWNLINK_DATA_START_NS),
                        &LeanTerminalGroup::TakeOver,
                        this,
                        cell->GetPhy()->GetDlSpectrumPhy()->GetChannel());
}

void
LeanTerminalGroup::Add(Ptr<LteUePhy> phy)
{
    m_waiting.push_back(phy);
}

void
LeanTerminalGroup::DoDispose()
{
    m_terminals.clear();
    m_waiting.clear();
    Object::DoDispose();
}

void
LeanTerminalGroup::TakeOver(Ptr<SpectrumChannel> downlink)
{
    for (const auto& phy : std::exchange(m_waiting, {}))
    {
        m_terminals.emplace_back(phy, m_cell);
    }
    downlink->TraceConnectWithoutContext("TxSigParams",
                                         MakeCallback(&LeanTerminalGroup::Hear, this));
    // ns-3 has scheduled the next tick already. Later ones follow the users', as ns-3's would.
    Simulator::Schedule(GetTimeToNextSubframe(), &LeanTerminalGroup::ScheduleTick, this);
}

void
LeanTerminalGroup::ScheduleTick()
{
    Simulator::Schedule(MilliSeconds(1), &LeanTerminalGroup::Tick, this);
}

void
LeanTerminalGroup::Tick()
{
    const int64_t nowMs = Simulator::Now().GetMilliSeconds();
    for (auto& terminal : m_terminals)
    {
        terminal.Tick(nowMs);
    }
    ScheduleTick();
}

void
LeanTerminalGroup::Hear(Ptr<SpectrumSignalParameters> frame)
{
    if (const Time now = Simulator::Now(); std::exchange(m_frameStart, now) != now)
    {
        std::ranges::for_each(m_terminals, &LeanTerminal::ForgetFrames);
    }
    if (frame->txPhy->GetMobility() != m_cell.place)
    {
        HearOtherCell(*frame);
    }
    else if (auto control = DynamicCast<LteSpectrumSignalParametersDlCtrlFrame>(frame))
    {
        for (auto& terminal : m_terminals)
        {
            terminal.HearControl(*control);
        }
        Simulator::Schedule(frame->duration, &LeanTerminalGroup::EndControl, this, control);
    }
    else
    {
        for (auto& terminal : m_terminals)
        {
            terminal.HearData(static_cast<LteSpectrumSignalParametersDataFrame&>(*frame));
        }
    }
}

void
LeanTerminalGroup::HearOtherCell(const SpectrumSignalParameters& frame)
{
    Ptr<const SpectrumValue> psd = frame.psd;
    if (const auto band = psd->GetSpectrumModel(); band != m_band)
    {
        auto [entry, isNew] = m_converters.try_emplace(band->GetUid());
        auto& converter = entry->second;
        if (isNew && !band->IsOrthogonal(*m_band))
        {
            converter.emplace(band, m_band);
        }
        if (!converter)
        {
            return;
        }
        psd = converter->Convert(psd);
    }
    const auto sender = frame.txPhy->GetMobility();
    for (auto& terminal : m_terminals)
    {
        terminal.HearOtherCell(sender, psd);
    }
}

void
LeanTerminalGroup::EndControl(Ptr<LteSpectrumSignalParametersDlCtrlFrame> frame)
{
    std::map<uint16_t, LeanTerminal::Messages> addressed;
    for (const auto& message : frame->ctrlMsgList)
    {
        addressed[GetAddressee(*message)].push_back(message);
    }
    const double sentDbm = 10 * std::log10(Integral(*frame->psd)) + 30;
    for (auto& terminal : m_terminals)
    {
        auto own = addressed.extract(terminal.GetRnti());
        terminal.EndControl(own ? std::move(own.mapped()) : LeanTerminal::Messages(), sentDbm);
    }
}

} // namespace netsel
