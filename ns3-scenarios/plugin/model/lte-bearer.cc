// SPDX-License-Identifier: GPL-2.0-only
#include "lte-bearer.h"

#include "lte-internals.h"

#include "ns3/lte-enb-rrc.h"
#include "ns3/lte-radio-bearer-info.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/object-map.h"

using namespace ns3;

namespace netsel
{
namespace
{

Ptr<LteRlc>
GetRlc(Ptr<Object> bearerOwner)
{
    ObjectMapValue bearers;
    bearerOwner->GetAttribute("DataRadioBearerMap", bearers);
    return bearers.GetN() ? DynamicCast<LteRadioBearerInfo>(bearers.Begin()->second)->m_rlc
                          : nullptr;
}

} // namespace

Ptr<LteRlc>
GetTerminalRlc(const LteUeNetDevice& terminal)
{
    return GetRlc(terminal.GetRrc());
}

Ptr<LteRlc>
GetCellRlc(const LteEnbNetDevice& cell, const LteUeNetDevice& terminal)
{
    return GetRlc(cell.GetRrc()->GetUeManager(terminal.GetRrc()->GetRnti()));
}

uint32_t
GetWaitingBytes(LteRlc& sender)
{
    if (auto* acknowledged = dynamic_cast<LteRlcAm*>(&sender))
    {
        return inside::NewBytes(*acknowledged) + inside::BytesToRepeat(*acknowledged);
    }
    return inside::BufferedBytes(dynamic_cast<LteRlcUm&>(sender));
}

} // namespace netsel
