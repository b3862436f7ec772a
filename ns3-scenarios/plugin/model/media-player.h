// SPDX-License-Identifier: GPL-2.0-only
#ifndef NETSEL_MEDIA_PLAYER_H
#define NETSEL_MEDIA_PLAYER_H

#include <algorithm>
#include <cstdint>

namespace netsel
{

/// Plays media as it arrives, and stands still whenever the next byte is missing. Times are
/// seconds since the flow's start.
class MediaPlayer
{
  public:
    /// It plays nothing before `playFromS`. Waiting before `countFromS` is start-up, and no stall.
    MediaPlayer(double mediaMbps, double playFromS, double countFromS)
        : m_bytesPerS(mediaMbps * 1e6 / 8),
          m_countFromS(countFromS),
          m_waitedS(playFromS),
          m_startUpS(playFromS)
    {
    }

    /// Play up to now, and then take these bytes into the buffer.
    void Advance(double nowS, uint32_t bytes)
    {
        if (m_nowS < m_countFromS)
        {
            m_startUpS = std::max(m_waitedS, std::min(nowS, m_countFromS) - m_mediaS);
        }
        m_waitedS = std::max(m_waitedS, nowS - m_mediaS);
        m_mediaS += bytes / m_bytesPerS;
        m_nowS = nowS;
    }

    double GetStallS() const
    {
        return m_waitedS - m_startUpS;
    }

  private:
    double m_bytesPerS;
    double m_countFromS;
    double m_waitedS;
    double m_startUpS;
    double m_nowS{0};
    double m_mediaS{0};
};

} // namespace netsel

#endif
