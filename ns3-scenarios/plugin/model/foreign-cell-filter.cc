// SPDX-License-Identifier: GPL-2.0-only
#include "foreign-cell-filter.h"

#include "ns3/lte-enb-net-device.h"
#include "ns3/lte-spectrum-signal-parameters.h"
#include "ns3/lte-ue-net-device.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/packet-burst.h"
#include "ns3/simulator.h"
#include "ns3/spectrum-phy.h"

using namespace ns3;

namespace netsel
{
namespace
{

uint16_t
GetCellId(Ptr<const SpectrumPhy> radio)
{
    auto cell = DynamicCast<LteEnbNetDevice>(radio->GetDevice());
    return cell ? cell->GetCellId()
                : DynamicCast<LteUeNetDevice>(radio->GetDevice())->GetRrc()->GetCellId();
}

} // namespace

ForeignCellFilter::ForeignCellFilter(Time attachEnd)
    : m_attachEnd(attachEnd)
{
}

bool
ForeignCellFilter::DoFilter(Ptr<const SpectrumSignalParameters> signal,
                            Ptr<const SpectrumPhy> receiver)
{
    const SpectrumPhy* sender = PeekPointer(signal->txPhy);
    auto data = DynamicCast<const LteSpectrumSignalParametersDataFrame>(signal);
    if (data && data->packetBurst)
    {
        // To the end of the next subframe, so that it is heard about as often as its data is.
        m_busyUntil[sender] = Simulator::Now() + MilliSeconds(2);
    }
    const bool isIdleSounding = DynamicCast<const LteSpectrumSignalParametersUlSrsFrame>(signal) &&
                                Simulator::Now() >= m_busyUntil[sender];
    return (isIdleSounding || Simulator::Now() < m_attachEnd) &&
           GetCellId(signal->txPhy) != GetCellId(receiver);
}

int64_t
ForeignCellFilter::DoAssignStreams(int64_t /* stream */)
{
    return 0;
}

} // namespace netsel
