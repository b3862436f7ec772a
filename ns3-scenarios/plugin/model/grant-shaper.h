// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_GRANT_SHAPER_H
#define NETSEL_GRANT_SHAPER_H

#include "block-meter.h"
#include "fair-shortlist.h"

#include "ns3/ff-mac-sched-sap.h"
#include "ns3/log.h"
#include "ns3/lte-amc.h"
#include "ns3/object.h"

#include <map>

namespace netsel
{

/// Stands between a cell's MAC and its scheduler, and mends two kinds of grant.
///
/// ns-3 spreads a terminal's power over all the blocks that are free, and skips it if that leaves
/// too little in each. A real cell gives a weak terminal fewer blocks, and so does this.
/// ns-3 also makes downlink grants too small for a header, on which acknowledged mode aborts.
/// As it sees every grant, it also keeps the count of the blocks in use.
class GrantShaper : public ns3::Object,
                    public ns3::FfMacSchedSapProvider,
                    public ns3::FfMacSchedSapUser
{
  public:
    static ns3::TypeId GetTypeId();

    GrantShaper(ns3::FfMacSchedSapProvider* scheduler,
                ns3::FfMacSchedSapUser* mac,
                uint32_t downlinkGroups,
                uint32_t uplinkBlocks);
    const BlockMeter& GetBlocks(bool uplink) const;
    /// Keep the scheduler's shortlist told of each subframe.
    void SetShortlist(ns3::Ptr<FairShortlist> shortlist);

    // From the scheduler.
    void SchedDlConfigInd(const SchedDlConfigIndParameters& params) override;
    void SchedUlConfigInd(const SchedUlConfigIndParameters& params) override;

    // From the MAC.
    void SchedDlTriggerReq(const SchedDlTriggerReqParameters& params) override;
    void SchedUlCqiInfoReq(const SchedUlCqiInfoReqParameters& params) override;
    void SchedUlMacCtrlInfoReq(const SchedUlMacCtrlInfoReqParameters& params) override;

#define NETSEL_PASS_ON(Request)                                                                    \
    void Request(const Request##Parameters& params) override                                       \
    {                                                                                              \
        m_scheduler->Request(params);                                                              \
    }

    NETSEL_PASS_ON(SchedDlRlcBufferReq)
    NETSEL_PASS_ON(SchedDlPagingBufferReq)
    NETSEL_PASS_ON(SchedDlMacBufferReq)
    NETSEL_PASS_ON(SchedDlRachInfoReq)
    NETSEL_PASS_ON(SchedDlCqiInfoReq)
    NETSEL_PASS_ON(SchedUlTriggerReq)
    NETSEL_PASS_ON(SchedUlNoiseInterferenceReq)
    NETSEL_PASS_ON(SchedUlSrInfoReq)
#undef NETSEL_PASS_ON

  private:
    void ReportBacklog(uint16_t rnti);

    static ns3::LogComponent g_log;
    ns3::FfMacSchedSapProvider* m_scheduler;
    ns3::FfMacSchedSapUser* m_mac;
    ns3::Ptr<ns3::LteAmc> m_amc;
    ns3::Ptr<FairShortlist> m_shortlist;
    BlockMeter m_downlinkGroups;
    BlockMeter m_uplinkBlocks;
    std::map<uint16_t, uint8_t> m_mostBlocks;    ///< By RNTI, for weak terminals only.
    std::map<uint16_t, uint32_t> m_backlogBytes; ///< By RNTI: reported, and not yet granted.
};

} // namespace netsel

#endif
