// SPDX-License-Identifier: GPL-2.0-only
#include "lte-cell-helper.h"

#include "../model/foreign-cell-filter.h"
#include "../model/grant-shaper.h"

#include "ns3/component-carrier-enb.h"
#include "ns3/ff-mac-scheduler.h"
#include "ns3/lte-enb-mac.h"
#include "ns3/lte-enb-net-device.h"
#include "ns3/spectrum-channel.h"

using namespace ns3;

namespace netsel
{

void
ShapeGrants(Ptr<NetDevice> cell)
{
    auto carriers = DynamicCast<LteEnbNetDevice>(cell)->GetCcMap();
    auto carrier = DynamicCast<ComponentCarrierEnb>(carriers[0]);
    auto mac = carrier->GetMac();
    auto scheduler = carrier->GetFfMacScheduler();
    auto shaper = CreateObject<GrantShaper>(scheduler->GetFfMacSchedSapProvider(),
                                            mac->GetFfMacSchedSapUser());
    mac->SetFfMacSchedSapProvider(PeekPointer(shaper));
    scheduler->SetFfMacSchedSapUser(PeekPointer(shaper));
    mac->AggregateObject(shaper); // Which keeps it alive.
}

void
FilterForeignCells(Ptr<Channel> channel, double attachEndS)
{
    auto filter = CreateObject<ForeignCellFilter>(Seconds(attachEndS));
    DynamicCast<SpectrumChannel>(channel)->AddSpectrumTransmitFilter(filter);
}

} // namespace netsel
