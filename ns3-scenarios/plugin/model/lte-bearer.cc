// SPDX-License-Identifier: GPL-2.0-only
#include "lte-bearer.h"

#include "lte-internals.h"

#include "ns3/lte-enb-rrc.h"
#include "ns3/lte-ue-rrc.h"
#include "ns3/object-map.h"

using namespace ns3;

namespace netsel
{
namespace
{

Ptr<LteRadioBearerInfo>
GetBearer(Ptr<Object> bearerOwner)
{
    ObjectMapValue bearers;
    bearerOwner->GetAttribute("DataRadioBearerMap", bearers);
    return bearers.GetN() ? DynamicCast<LteRadioBearerInfo>(bearers.Begin()->second) : nullptr;
}

/// Returns whether there were any.
bool
DropAllButFirst(auto& packets, uint32_t& bytes)
{
    const bool any = packets.size() > 1;
    for (; packets.size() > 1; packets.pop_back())
    {
        bytes -= packets.back().m_pdu->GetSize();
    }
    return any;
}

} // namespace

Ptr<LteRadioBearerInfo>
GetTerminalBearer(const LteUeNetDevice& terminal)
{
    return GetBearer(terminal.GetRrc());
}

Ptr<LteRadioBearerInfo>
GetCellBearer(const LteEnbNetDevice& cell, const LteUeNetDevice& terminal)
{
    return GetBearer(cell.GetRrc()->GetUeManager(terminal.GetRrc()->GetRnti()));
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

void
DropWaitingPackets(LteRlc& sender)
{
    if (auto* am = dynamic_cast<LteRlcAm*>(&sender))
    {
        if (DropAllButFirst(inside::NewPackets(*am), inside::NewBytes(*am)))
        {
            inside::ReportAmBuffer(*am);
        }
    }
    else if (auto& um = dynamic_cast<LteRlcUm&>(sender);
             DropAllButFirst(inside::BufferedPackets(um), inside::BufferedBytes(um)))
    {
        inside::ReportUmBuffer(um);
    }
}

} // namespace netsel
