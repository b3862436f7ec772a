// SPDX-License-Identifier: GPL-2.0-only
#include "radio-trace.h"

using namespace ns3;

namespace netsel
{

RadioTrace::RadioTrace(std::ostream& rows, int64_t fromUs, int64_t stepUs)
    : m_rows(rows),
      m_step(MicroSeconds(stepUs))
{
    m_rows << "time_us,user,network,cell,load,sinr_db";
    for (const char* way : {"down", "up"})
    {
        for (const char* name :
             {"load", "sinr_db", "mcs", "transmissions", "retransmissions", "queue_bytes"})
        {
            m_rows << ',' << way << '_' << name;
        }
    }
    m_rows << '\n';
    Simulator::Schedule(MicroSeconds(fromUs) - Simulator::Now(), &RadioTrace::Start, this);
}

void
RadioTrace::Add(RadioSensor* sensor, uint32_t user, uint32_t network)
{
    m_links.push_back({sensor, user, network});
}

void
RadioTrace::Finish()
{
    if (m_stepEnd.IsPending() && Simulator::GetDelayLeft(m_stepEnd).IsZero())
    {
        WriteStep();
    }
}

void
RadioTrace::Start()
{
    for (const Link& link : m_links)
    {
        link.sensor->StartTallies();
    }
    m_stepEnd = Simulator::Schedule(m_step, &RadioTrace::WriteStep, this);
}

void
RadioTrace::WriteStep()
{
    const int64_t stepNs = m_step.GetNanoSeconds();
    for (const auto& [sensor, user, network] : m_links)
    {
        m_rows << Simulator::Now().GetMicroSeconds() << ',' << user << ',' << network << ','
               << sensor->GetCell() << ',' << sensor->GetLoad(stepNs) << ','
               << sensor->GetSinrDb(stepNs);
        for (bool uplink : {false, true})
        {
            const LinkTally tally = sensor->TakeTally(uplink);
            m_rows << ',' << sensor->GetLoadOneWay(uplink, stepNs) << ','
                   << 10 * std::log10(tally.sinr.Get()) << ',' << tally.mcs.Get() << ','
                   << tally.mcs.count << ',' << tally.retransmissions << ','
                   << sensor->GetQueuedBytes(uplink);
        }
        m_rows << '\n';
    }
    m_stepEnd = Simulator::Schedule(m_step, &RadioTrace::WriteStep, this);
}

} // namespace netsel
