// SPDX-License-Identifier: GPL-2.0-only
#include "fair-shortlist.h"

#include "lte-internals.h"

#include "ns3/lte-amc.h"

#include <algorithm>

using namespace ns3;

namespace netsel
{

TypeId
FairShortlist::GetTypeId()
{
    static TypeId tid =
        TypeId("netsel::FairShortlist").SetParent<LteFrNoOpAlgorithm>().SetGroupName("Netsel");
    return tid;
}

FairShortlist::FairShortlist(Ptr<PfFfMacScheduler> scheduler, uint16_t blocks)
    : m_scheduler(scheduler)
{
    SetDlBandwidth(blocks);
    SetUlBandwidth(blocks);
    const int groupBlocks = GetRbgSize(blocks);
    m_favourites.resize(blocks / groupBlocks);
    auto amc = CreateObject<LteAmc>();
    for (size_t cqi = 0; cqi < m_bytesPerS.size(); ++cqi)
    {
        // Rounded as the scheduler rounds, so that both see the same ties.
        m_bytesPerS[cqi] = amc->GetDlTbSizeFromMcs(amc->GetMcsFromCqi(cqi), groupBlocks) / 8 / 1e-3;
    }
    scheduler->SetLteFfrSapProvider(GetLteFfrSapProvider());
}

void
FairShortlist::StartSubframe(const std::vector<DlInfoListElement_s>& feedback)
{
    m_isDrawn = false;
    m_mayRepeat.clear();
    for (const auto* reports : {&feedback, &std::as_const(inside::PutOffFeedback(*m_scheduler))})
    {
        for (const auto& report : *reports)
        {
            if (std::ranges::count(report.m_harqStatus, DlInfoListElement_s::NACK) > 0)
            {
                m_mayRepeat.insert(report.m_rnti);
            }
        }
    }
}

bool
FairShortlist::DoIsDlRbgAvailableForUe(int group, uint16_t rnti)
{
    // Not before now, as the scheduler first frees HARQ processes and forgets old CQIs.
    if (!std::exchange(m_isDrawn, true))
    {
        Draw();
    }
    return rnti == m_favourites[group] || std::ranges::count(m_uncertain, rnti) > 0;
}

void
FairShortlist::Draw()
{
    m_bestPriorities.assign(m_favourites.size(), 0);
    std::ranges::fill(m_favourites, 0);
    m_uncertain.clear();
    for (const auto& [flow, queue] : inside::Backlogs(*m_scheduler))
    {
        if (queue.m_rlcTransmissionQueueSize > 0 || queue.m_rlcRetransmissionQueueSize > 0 ||
            queue.m_rlcStatusPduSize > 0)
        {
            Weigh(flow.m_rnti);
        }
    }
}

void
FairShortlist::Weigh(uint16_t rnti)
{
    const auto& reports = inside::SubbandCqis(*m_scheduler);
    const auto report = reports.find(rnti);
    if (report == reports.end() || m_mayRepeat.contains(rnti))
    {
        m_uncertain.push_back(rnti);
        return;
    }
    if (!inside::HasFreeHarqProcess(*m_scheduler, rnti))
    {
        return;
    }
    const double meanBytesPerS = inside::Histories(*m_scheduler).at(rnti).lastAveragedThroughput;
    for (size_t group = 0; group < m_favourites.size(); ++group)
    {
        // Both layers of a terminal report the same CQI, and zero means out of range.
        const auto& cqis = report->second.m_higherLayerSelected[group].m_sbCqi;
        const double priority = cqis.size() * m_bytesPerS[cqis[0]] / meanBytesPerS;
        if (cqis[0] > 0 && priority > m_bestPriorities[group])
        {
            m_bestPriorities[group] = priority;
            m_favourites[group] = rnti;
        }
    }
}

} // namespace netsel
