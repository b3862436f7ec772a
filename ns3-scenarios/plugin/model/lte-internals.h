// SPDX-License-Identifier: GPL-2.0-only
// Every private member of ns-3's LTE classes that netsel reaches, each as a function of its object.
#ifndef NETSEL_LTE_INTERNALS_H
#define NETSEL_LTE_INTERNALS_H

#include "ns3/lte-spectrum-phy.h"
#include "ns3/lte-ue-phy.h"
#include "ns3/pf-ff-mac-scheduler.h"

#include <functional>

namespace netsel::inside
{

/// C++ checks no access in the arguments of an explicit instantiation.
template <typename Key, auto member>
struct Opener
{
    friend auto FindMember(Key)
    {
        return member;
    }
};

#define NETSEL_OPEN(Name, Class, member)                                                           \
    struct Name##Key                                                                               \
    {                                                                                              \
        friend auto FindMember(Name##Key);                                                         \
    };                                                                                             \
    template struct Opener<Name##Key, &ns3::Class::member>;                                        \
    decltype(auto) Name(ns3::Class& object, auto... arguments)                                     \
    {                                                                                              \
        return std::invoke(FindMember(Name##Key{}), object, arguments...);                         \
    }

NETSEL_OPEN(ErrorDraws, LteSpectrumPhy, m_random)
NETSEL_OPEN(ExpectedBlocks, LteSpectrumPhy, m_expectedTbs)
NETSEL_OPEN(ArrivingBursts, LteSpectrumPhy, m_rxPacketBurstList)
NETSEL_OPEN(DecodeData, LteSpectrumPhy, EndRxData)

NETSEL_OPEN(PowerDbm, LtePhy, m_txPower)
NETSEL_OPEN(QueuedBursts, LtePhy, m_packetBurstQueue)
NETSEL_OPEN(QueuedMessages, LtePhy, m_controlMessagesQueue)

NETSEL_OPEN(QueuedGrants, LteUePhy, m_subChannelsForTransmissionQueue)
NETSEL_OPEN(Mac, LteUePhy, m_uePhySapUser)
NETSEL_OPEN(Rnti, LteUePhy, m_rnti)
NETSEL_OPEN(Noise, LteUePhy, m_noisePsd)
NETSEL_OPEN(AntennaMode, LteUePhy, m_transmissionMode)
NETSEL_OPEN(AntennaModeGains, LteUePhy, m_txModeGain)
NETSEL_OPEN(CqiPeriod, LteUePhy, m_p10CqiPeriodicity)
NETSEL_OPEN(LastCqiTime, LteUePhy, m_p10CqiLast)
NETSEL_OPEN(SoundingPeriodMs, LteUePhy, m_srsPeriodicity)
NETSEL_OPEN(SoundingOffsetMs, LteUePhy, m_srsSubframeOffset)

NETSEL_OPEN(Backlogs, PfFfMacScheduler, m_rlcBufferReq)
NETSEL_OPEN(SubbandCqis, PfFfMacScheduler, m_a30CqiRxed)
NETSEL_OPEN(Histories, PfFfMacScheduler, m_flowStatsDl)
NETSEL_OPEN(PutOffFeedback, PfFfMacScheduler, m_dlInfoListBuffered)
NETSEL_OPEN(HasFreeHarqProcess, PfFfMacScheduler, HarqProcessAvailability)

#undef NETSEL_OPEN

} // namespace netsel::inside

#endif
