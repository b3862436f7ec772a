// SPDX-License-Identifier: GPL-2.0-only
// Every private member of ns-3's LTE classes that netsel reaches, each as a function of its object.
#ifndef NETSEL_LTE_INTERNALS_H
#define NETSEL_LTE_INTERNALS_H

#include "private-member.h"

#include "ns3/lte-rlc-am.h"
#include "ns3/lte-rlc-um.h"
#include "ns3/lte-spectrum-phy.h"
#include "ns3/lte-ue-phy.h"
#include "ns3/pf-ff-mac-scheduler.h"

namespace netsel::inside
{

NETSEL_OPEN_MEMBER(ErrorDraws, LteSpectrumPhy, m_random)
NETSEL_OPEN_MEMBER(ExpectedBlocks, LteSpectrumPhy, m_expectedTbs)
NETSEL_OPEN_MEMBER(ArrivingBursts, LteSpectrumPhy, m_rxPacketBurstList)
NETSEL_OPEN_MEMBER(DecodeData, LteSpectrumPhy, EndRxData)
NETSEL_OPEN_MEMBER(DataSinr, LteSpectrumPhy, m_sinrPerceived)
NETSEL_OPEN_MEMBER(LastFrameStart, LteSpectrumPhy, m_firstRxStart)

NETSEL_OPEN_MEMBER(PowerDbm, LtePhy, m_txPower)
NETSEL_OPEN_MEMBER(QueuedBursts, LtePhy, m_packetBurstQueue)
NETSEL_OPEN_MEMBER(QueuedMessages, LtePhy, m_controlMessagesQueue)

NETSEL_OPEN_MEMBER(QueuedGrants, LteUePhy, m_subChannelsForTransmissionQueue)
NETSEL_OPEN_MEMBER(Mac, LteUePhy, m_uePhySapUser)
NETSEL_OPEN_MEMBER(Rnti, LteUePhy, m_rnti)
NETSEL_OPEN_MEMBER(Noise, LteUePhy, m_noisePsd)
NETSEL_OPEN_MEMBER(AntennaMode, LteUePhy, m_transmissionMode)
NETSEL_OPEN_MEMBER(AntennaModeGains, LteUePhy, m_txModeGain)
NETSEL_OPEN_MEMBER(CqiPeriod, LteUePhy, m_p10CqiPeriodicity)
NETSEL_OPEN_MEMBER(LastCqiTime, LteUePhy, m_p10CqiLast)
NETSEL_OPEN_MEMBER(SoundingPeriodMs, LteUePhy, m_srsPeriodicity)
NETSEL_OPEN_MEMBER(SoundingOffsetMs, LteUePhy, m_srsSubframeOffset)
NETSEL_OPEN_MEMBER(ControlSinr, LteUePhy, m_ctrlSinrForRlf)

NETSEL_OPEN_MEMBER(BufferedBytes, LteRlcUm, m_txBufferSize)
NETSEL_OPEN_MEMBER(NewBytes, LteRlcAm, m_txonBufferSize)
NETSEL_OPEN_MEMBER(BytesToRepeat, LteRlcAm, m_retxBufferSize)
NETSEL_OPEN_MEMBER(BufferedPackets, LteRlcUm, m_txBuffer)
NETSEL_OPEN_MEMBER(NewPackets, LteRlcAm, m_txonBuffer)
NETSEL_OPEN_MEMBER(ReportUmBuffer, LteRlcUm, DoReportBufferStatus)
NETSEL_OPEN_MEMBER(ReportAmBuffer, LteRlcAm, DoReportBufferStatus)

NETSEL_OPEN_MEMBER(Backlogs, PfFfMacScheduler, m_rlcBufferReq)
NETSEL_OPEN_MEMBER(SubbandCqis, PfFfMacScheduler, m_a30CqiRxed)
NETSEL_OPEN_MEMBER(Histories, PfFfMacScheduler, m_flowStatsDl)
NETSEL_OPEN_MEMBER(PutOffFeedback, PfFfMacScheduler, m_dlInfoListBuffered)
NETSEL_OPEN_MEMBER(HasFreeHarqProcess, PfFfMacScheduler, HarqProcessAvailability)

} // namespace netsel::inside

#endif
