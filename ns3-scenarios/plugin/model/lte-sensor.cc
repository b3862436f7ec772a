// SPDX-License-Identifier: GPL-2.0-only
#include "lte-sensor.h"

#include "grant-shaper.h"
#include "lte-bearer.h"
#include "lte-internals.h"

#include "ns3/lte-enb-mac.h"
#include "ns3/lte-enb-phy.h"
#include "ns3/lte-ue-rrc.h"

using namespace ns3;

namespace netsel
{

constexpr int64_t REFERENCE_SAMPLE_PERIOD_MS = 10;
constexpr int64_t MID_SUBFRAME_US = 500; // The control symbols have ended, even far from the cell.

LteSensor::LteSensor(Ptr<NetDevice> terminal)
    : m_terminal(*DynamicCast<LteUeNetDevice>(terminal))
{
    Simulator::Schedule(MicroSeconds(MID_SUBFRAME_US), &LteSensor::SampleReferenceSignals, this);
}

void
LteSensor::AddCell(Ptr<NetDevice> cell)
{
    m_cells.push_back(PeekPointer(DynamicCast<LteEnbNetDevice>(cell)));
}

int
LteSensor::GetCell() const
{
    const auto cell =
        std::ranges::find(m_cells, m_terminal.GetRrc()->GetCellId(), &LteEnbNetDevice::GetCellId);
    return cell == m_cells.end() ? -1 : cell - m_cells.begin();
}

double
LteSensor::DoGetLoad(size_t cell, bool uplink, int64_t fromNs, int64_t untilNs) const
{
    const auto& blocks = m_cells[cell]->GetMac()->GetObject<GrantShaper>()->GetBlocks(uplink);
    return blocks.GetUsedShare(m_terminal.GetRrc()->GetRnti(), fromNs, untilNs);
}

void
LteSensor::SampleReferenceSignals()
{
    // ns-3's own report is no use: it has other cells in it only while this one sends data.
    LteUePhy& phy = *m_terminal.GetPhy();
    const Time sinceHeard = Simulator::Now() - inside::LastFrameStart(*phy.GetDlSpectrumPhy());
    if (const SpectrumValue& sinrs = inside::ControlSinr(phy);
        sinceHeard < MilliSeconds(1) && sinrs.GetValuesN())
    {
        // The signal is the same in each block, and what is averaged is the interference.
        Mean inverse;
        std::for_each(sinrs.ConstValuesBegin(), sinrs.ConstValuesEnd(), [&](double sinr) {
            inverse.Add(1 / sinr);
        });
        NoteReferenceSinr(1 / inverse.Get());
    }
    Simulator::Schedule(MilliSeconds(REFERENCE_SAMPLE_PERIOD_MS),
                        &LteSensor::SampleReferenceSignals,
                        this);
}

void
LteSensor::StartTallies()
{
    TallyTransmissions(*m_terminal.GetPhy(), true);
    TallySinr(*m_terminal.GetPhy()->GetDlSpectrumPhy(), false);
    for (const LteEnbNetDevice* cell : m_cells)
    {
        TallyTransmissions(*cell->GetPhy(), false);
        TallySinr(*cell->GetPhy()->GetUlSpectrumPhy(), true);
    }
}

bool
LteSensor::IsOwn(uint16_t cellId, uint16_t rnti) const
{
    return cellId == m_terminal.GetRrc()->GetCellId() && rnti == m_terminal.GetRrc()->GetRnti();
}

void
LteSensor::TallyTransmissions(Object& sender, bool uplink)
{
    const Callback<void, PhyTransmissionStatParameters> note = [this, uplink](const auto& block) {
        if (block.m_size > 0 && IsOwn(block.m_cellId, block.m_rnti))
        {
            m_tallies[uplink].NoteTransmission(block.m_mcs, block.m_ndi == 0);
        }
    };
    sender.TraceConnectWithoutContext(uplink ? "UlPhyTransmission" : "DlPhyTransmission", note);
}

void
LteSensor::TallySinr(LteSpectrumPhy& receiver, bool uplink)
{
    const Callback<void, PhyReceptionStatParameters> note =
        [=, this, &receiver](const auto& block) {
            if (!IsOwn(block.m_cellId, block.m_rnti))
            {
                return;
            }
            Mean sinr;
            for (int index :
                 inside::ExpectedBlocks(receiver).at({block.m_rnti, block.m_layer}).rbBitmap)
            {
                sinr.Add(inside::DataSinr(receiver)[index]);
            }
            if (sinr.sum > 0) // Or the grant was left unused.
            {
                m_tallies[uplink].sinr.Add(sinr.Get());
            }
        };
    receiver.TraceConnectWithoutContext(uplink ? "UlPhyReception" : "DlPhyReception", note);
}

uint32_t
LteSensor::GetQueuedBytes(bool uplink) const
{
    const int cell = GetCell();
    const auto own = GetTerminalBearer(m_terminal);
    if (cell < 0 || !own)
    {
        return 0;
    }
    return GetWaitingBytes(*(uplink ? own : GetCellBearer(*m_cells[cell], m_terminal))->m_rlc);
}

} // namespace netsel
