// SPDX-License-Identifier: GPL-2.0-only
// The private members of ns-3's Wi-Fi classes that netsel reaches, each as a function of its
// object.
#ifndef NETSEL_WIFI_INTERNALS_H
#define NETSEL_WIFI_INTERNALS_H

#include "private-member.h"

#include "ns3/channel-access-manager.h"
#include "ns3/frame-exchange-manager.h"
#include "ns3/he-phy.h"
#include "ns3/ideal-wifi-manager.h"
#include "ns3/interference-helper.h"
#include "ns3/txop.h"
#include "ns3/yans-wifi-channel.h"
#include "ns3/yans-wifi-helper.h"

namespace netsel::inside
{

using SnrFunction = double (ns3::InterferenceHelper::*)(double, double, double, uint8_t) const;

NETSEL_OPEN_MEMBER(PhyFactories, WifiPhyHelper, m_phys)

NETSEL_OPEN_MEMBER(Radios, YansWifiChannel, m_phyList)
NETSEL_OPEN_MEMBER(LossModel, YansWifiChannel, m_loss)
NETSEL_OPEN_MEMBER(DelayModel, YansWifiChannel, m_delay)

NETSEL_OPEN_MEMBER(DecodingDraws, WifiPhy, m_random)
NETSEL_OPEN_MEMBER(Interference, WifiPhy, m_interference)
NETSEL_OPEN_MEMBER(PreambleDetector, WifiPhy, m_preambleDetectionModel)
NETSEL_OPEN_MEMBER(PreamblesHeard, WifiPhy, m_currentPreambleEvents)
NETSEL_OPEN_MEMBER(FrameBeingDecoded, WifiPhy, m_currentEvent)
NETSEL_OPEN_MEMBER(SendingEnd, WifiPhy, m_endTxEvent)

NETSEL_OPEN_MEMBER(Psdus, WifiPpdu, m_psdus)

NETSEL_OPEN_MEMBER(SensedBusyEnd, WifiPhyStateHelper, m_endCcaBusy)
NETSEL_OPEN_MEMBER(SubchannelBusyTimes, HePhy, m_lastPer20MHzDurations)

NETSEL_OPEN_MEMBER(Sinr, InterferenceHelper, CalculateSnr, SnrFunction)
NETSEL_OPEN_MEMBER(HeaderSuccessRate, InterferenceHelper, CalculateChunkSuccessRate)
NETSEL_OPEN_MEMBER(PayloadSuccessRate, InterferenceHelper, CalculatePayloadChunkSuccessRate)

NETSEL_OPEN_MEMBER(Contenders, ChannelAccessManager, m_txops)
NETSEL_OPEN_MEMBER(NextTurn, ChannelAccessManager, m_accessTimeout)
NETSEL_OPEN_MEMBER(BusyEnds, ChannelAccessManager, m_lastBusyEnd)
NETSEL_OPEN_MEMBER(NavEnd, ChannelAccessManager, m_lastNavEnd)
NETSEL_OPEN_MEMBER(LastReception, ChannelAccessManager, m_lastRx)
NETSEL_OPEN_MEMBER(LastReceptionWasGood, ChannelAccessManager, m_lastRxReceivedOk)
NETSEL_OPEN_MEMBER(BackoffSlots, Txop, GetBackoffSlots)
NETSEL_OPEN_MEMBER(TakeBackoffSlots, Txop, UpdateBackoffSlotsNow)

NETSEL_OPEN_MEMBER(NotePayloadStart, FrameExchangeManager, RxStartIndication)

NETSEL_OPEN_MEMBER(RateThresholds, IdealWifiManager, m_thresholds)

} // namespace netsel::inside

#endif
