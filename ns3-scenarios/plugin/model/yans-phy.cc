// SPDX-License-Identifier: GPL-2.0-only
#include "yans-phy.h"

#include "timed-draws.h"

using namespace ns3;

namespace netsel
{

NS_OBJECT_ENSURE_REGISTERED(YansPhy);

TypeId
YansPhy::GetTypeId()
{
    static TypeId tid = TypeId("netsel::YansPhy")
                            .SetParent<YansWifiPhy>()
                            .SetGroupName("Netsel")
                            .AddConstructor<YansPhy>();
    return tid;
}

int64_t
YansPhy::AssignStreams(int64_t stream)
{
    const int64_t used = YansWifiPhy::AssignStreams(stream);
    m_random = CreateObject<TimedDraws>(m_random);
    return used;
}

FrequencyRange
YansPhy::GetCurrentFrequencyRange() const
{
    return {-1, WHOLE_WIFI_SPECTRUM.maxFrequency};
}

} // namespace netsel
