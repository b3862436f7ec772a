// SPDX-License-Identifier: GPL-2.0-only
#include "goodput-window.h"

#include "ns3/simulator.h"

using namespace ns3;

namespace netsel
{

GoodputWindow::GoodputWindow(Time length)
    : m_length(length)
{
}

void
GoodputWindow::NoteArrived(uint32_t bytes)
{
    const Time now = Simulator::Now();
    if (!m_end)
    {
        m_end = now + m_length;
        m_firstBytes = bytes;
    }
    if (now <= *m_end)
    {
        m_bytes += bytes;
    }
    else if (m_lastArrival <= *m_end)
    {
        // The stream overran, so only what crossed the link within the window may count: a share
        // of this packet, and none of the one that opened the window.
        const double share =
            (*m_end - m_lastArrival).GetSeconds() / (now - m_lastArrival).GetSeconds();
        m_bytes += share * bytes - m_firstBytes;
    }
    m_lastArrival = now;
}

double
GoodputWindow::GetBytes() const
{
    return m_bytes;
}

} // namespace netsel
