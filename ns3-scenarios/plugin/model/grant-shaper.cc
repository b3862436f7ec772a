// SPDX-License-Identifier: GPL-2.0-only
#include "grant-shaper.h"

#include "ns3/lte-common.h"
#include "ns3/lte-vendor-specific-parameters.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace ns3;

namespace netsel
{
namespace
{

constexpr double LEAST_UPLINK_SINR_DB = -2; // ns-3's schedulers grant nothing below -2.2 dB.
constexpr double FEWEST_UPLINK_BLOCKS = 4;  // A terminal leaves a smaller grant unused.
constexpr uint16_t LEAST_PDU_BYTES = 7;
constexpr uint32_t RLC_HEADER_BYTES = 2;

} // namespace

LogComponent GrantShaper::g_log("NetselGrantShaper", __FILE__);

TypeId
GrantShaper::GetTypeId()
{
    static TypeId tid = TypeId("netsel::GrantShaper").SetParent<Object>().SetGroupName("Netsel");
    return tid;
}

GrantShaper::GrantShaper(FfMacSchedSapProvider* scheduler,
                         FfMacSchedSapUser* mac,
                         uint32_t downlinkGroups,
                         uint32_t uplinkBlocks)
    : m_scheduler(scheduler),
      m_mac(mac),
      m_amc(CreateObject<LteAmc>()),
      m_downlinkGroups(downlinkGroups),
      m_uplinkBlocks(uplinkBlocks)
{
}

const BlockMeter&
GrantShaper::GetBlocks(bool uplink) const
{
    return uplink ? m_uplinkBlocks : m_downlinkGroups;
}

void
GrantShaper::SetShortlist(Ptr<FairShortlist> shortlist)
{
    m_shortlist = shortlist;
}

void
GrantShaper::SchedDlTriggerReq(const SchedDlTriggerReqParameters& params)
{
    if (m_shortlist)
    {
        m_shortlist->StartSubframe(params.m_dlInfoList);
    }
    m_scheduler->SchedDlTriggerReq(params);
}

void
GrantShaper::SchedDlConfigInd(const SchedDlConfigIndParameters& params)
{
    auto shaped = params;
    for (auto& grant : shaped.m_buildDataList)
    {
        m_downlinkGroups.NoteGrant(grant.m_rnti, std::popcount(grant.m_dci.m_rbBitmap));
        // Only single blocks at the lowest rates are this small. They get up to five bytes free.
        for (auto& layers : grant.m_rlcPduList)
        {
            for (auto& pdu : layers)
            {
                pdu.m_size = std::max(pdu.m_size, LEAST_PDU_BYTES);
            }
        }
    }
    m_mac->SchedDlConfigInd(shaped);
}

void
GrantShaper::SchedUlCqiInfoReq(const SchedUlCqiInfoReqParameters& params)
{
    auto shaped = params;
    auto& sinrs = shaped.m_ulCqi.m_sinr;
    auto inDb = &LteFfConverter::fpS11dot3toDouble;
    const uint16_t least = LteFfConverter::double2fpS11dot3(LEAST_UPLINK_SINR_DB);
    if (params.m_ulCqi.m_type != UlCqi_s::SRS)
    {
        // A scheduler that measures the data learns nothing more once it stops granting, so one
        // fade, or the blocks that a narrowed grant leaves unused, would cost a whole second.
        for (uint16_t& sinr : sinrs)
        {
            sinr = inDb(sinr) < LEAST_UPLINK_SINR_DB ? least : sinr;
        }
        m_scheduler->SchedUlCqiInfoReq(shaped);
        return;
    }
    const uint16_t rnti =
        DynamicCast<SrsCqiRntiVsp>(params.m_vendorSpecificList.front().m_value)->GetRnti();
    // The sounding signal fills the band, so this many blocks would have just enough power each.
    const double worstDb = inDb(std::ranges::min(sinrs, {}, inDb));
    const double blocks = sinrs.size() * std::pow(10, (worstDb - LEAST_UPLINK_SINR_DB) / 10);
    m_mostBlocks.erase(rnti);
    if (blocks >= FEWEST_UPLINK_BLOCKS && blocks < sinrs.size())
    {
        m_mostBlocks[rnti] = blocks;
        std::ranges::fill(sinrs, least);
    }
    m_scheduler->SchedUlCqiInfoReq(shaped);
}

void
GrantShaper::SchedUlMacCtrlInfoReq(const SchedUlMacCtrlInfoReqParameters& params)
{
    for (const auto& report : params.m_macCeList)
    {
        if (report.m_macCeType == MacCeListElement_s::BSR)
        {
            uint32_t& bytes = m_backlogBytes[report.m_rnti] = 0;
            for (uint8_t level : report.m_macCeValue.m_bufferStatus)
            {
                bytes += BufferSizeLevelBsr::BsrId2BufferSize(level);
            }
        }
    }
    m_scheduler->SchedUlMacCtrlInfoReq(params);
}

void
GrantShaper::SchedUlConfigInd(const SchedUlConfigIndParameters& params)
{
    auto shaped = params;
    for (auto& grant : shaped.m_dciList)
    {
        // Before it is narrowed, as nobody else gets the blocks that it leaves.
        m_uplinkBlocks.NoteGrant(grant.m_rnti, grant.m_rbLen);
        const auto weak = m_mostBlocks.find(grant.m_rnti);
        const bool narrowed = weak != m_mostBlocks.end() && weak->second < grant.m_rbLen;
        if (narrowed)
        {
            NS_LOG_INFO("RNTI " << grant.m_rnti << " gets " << +weak->second << " of "
                                << +grant.m_rbLen << " uplink blocks");
            grant.m_rbLen = weak->second;
            grant.m_tbSize = m_amc->GetUlTbSizeFromMcs(grant.m_mcs, grant.m_rbLen) / 8;
        }
        if (grant.m_ndi == 1)
        {
            uint32_t& bytes = m_backlogBytes[grant.m_rnti];
            bytes -= std::min(bytes, grant.m_tbSize - RLC_HEADER_BYTES);
            if (narrowed)
            {
                ReportBacklog(grant.m_rnti);
            }
        }
    }
    m_mac->SchedUlConfigInd(shaped);
}

void
GrantShaper::ReportBacklog(uint16_t rnti)
{
    // The scheduler has counted its own, larger grant as sent.
    MacCeListElement_s report;
    report.m_rnti = rnti;
    report.m_macCeType = MacCeListElement_s::BSR;
    const uint8_t level = BufferSizeLevelBsr::BufferSize2BsrId(m_backlogBytes[rnti]);
    report.m_macCeValue.m_bufferStatus = {level, 0, 0, 0};
    SchedUlMacCtrlInfoReqParameters params;
    params.m_macCeList = {report};
    m_scheduler->SchedUlMacCtrlInfoReq(params);
}

} // namespace netsel
