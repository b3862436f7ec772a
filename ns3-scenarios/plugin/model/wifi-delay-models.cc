// SPDX-License-Identifier: GPL-2.0-only
#include "wifi-delay-models.h"

using namespace ns3;

namespace netsel
{

/// An access point refuses OFDMA answers that are further apart.
constexpr size_t MAX_STAGGER_NS = 400;

Time
CappedDelayModel::GetDelay(Ptr<MobilityModel> from, Ptr<MobilityModel> to) const
{
    return Min(ConstantSpeedPropagationDelayModel::GetDelay(from, to), MicroSeconds(3));
}

Time
StaggeredDelayModel::GetDelay(Ptr<MobilityModel> from, Ptr<MobilityModel> /* to */) const
{
    const size_t rank = m_ranks.try_emplace(PeekPointer(from), m_ranks.size()).first->second;
    return NanoSeconds(rank % MAX_STAGGER_NS);
}

int64_t
StaggeredDelayModel::DoAssignStreams(int64_t /* stream */)
{
    return 0;
}

} // namespace netsel
