// SPDX-License-Identifier: GPL-2.0-only
#include "ofdma-phy.h"

#include "ns3/he-ppdu.h"
#include "ns3/interference-helper.h"
#include "ns3/simulator.h"
#include "ns3/wifi-phy.h"

using namespace ns3;

namespace netsel
{

void
OfdmaPhy::Install(Ptr<WifiPhy> phy)
{
    // Only a subclass may name the member, and ns-3's helper cannot build one.
    struct Subclass : WifiPhy
    {
        using WifiPhy::m_phyEntities;
    };

    auto entity = Create<OfdmaPhy>();
    entity->SetOwner(phy);
    (PeekPointer(phy)->*&Subclass::m_phyEntities)[WIFI_MOD_CLASS_HE] = entity;
}

Ptr<const WifiPpdu>
OfdmaPhy::GetRxPpduFromTxPpdu(Ptr<const WifiPpdu> ppdu)
{
    const bool waiting =
        m_trigVectorExpirationTime && Simulator::Now() <= *m_trigVectorExpirationTime;
    if (ppdu->GetType() != WIFI_PPDU_TYPE_UL_MU ||
        (waiting && ppdu->GetTxVector().GetBssColor() == GetBssColor()))
    {
        return HePhy::GetRxPpduFromTxPpdu(ppdu);
    }
    DynamicCast<const HePpdu>(ppdu)->UpdateTxVectorForUlMu(std::nullopt);
    return ppdu;
}

PhyEntity::PhyFieldRxStatus
OfdmaPhy::DoEndReceiveField(WifiPpduField field, Ptr<Event> event)
{
    const bool payloadComes = !m_beginMuPayloadRxEvents.empty() || !m_endRxPayloadEvents.empty();
    if (field == WIFI_PPDU_FIELD_TRAINING && event->GetPpdu()->GetTxVector().IsMu() &&
        !payloadComes)
    {
        return {false, UNKNOWN, DROP};
    }
    return HePhy::DoEndReceiveField(field, event);
}

void
OfdmaPhy::DoResetReceive(Ptr<Event> event)
{
    // HePhy would assert that the first signal lasts until the end of the frame.
    if (event->GetPpdu()->GetType() != WIFI_PPDU_TYPE_DL_MU)
    {
        HePhy::DoResetReceive(event);
    }
}

} // namespace netsel
