// SPDX-License-Identifier: GPL-2.0-only
#include "flow-content.h"

#include "ns3/random-variable-stream.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <stdexcept>

namespace netsel
{
namespace
{

constexpr uint32_t MAX_DATAGRAM_BYTES = 1400;
constexpr uint32_t REQUEST_BYTES = 328;
constexpr bool DOWN = false;
constexpr bool UP = true;

/// Builds one flow's content. Every distribution is drawn from a single uniform stream.
class Author
{
  public:
    Author(double durationS, int64_t stream)
        : m_durationS(durationS),
          m_uniform(ns3::CreateObject<ns3::UniformRandomVariable>())
    {
        m_uniform->SetStream(stream);
    }

    /// TGax VoIP: talk spurts and silences, both exponential with a mean of 1.25 s.
    void Voice(bool uplink)
    {
        bool talking = Uniform() < 0.5;
        double atS = 0.02 * Uniform();
        double stateEndS = 0;
        while (atS < m_durationS)
        {
            stateEndS += 1.25 * Exponential();
            for (; atS < std::min(stateEndS, m_durationS); atS += talking ? 0.02 : 0.16)
            {
                Send(atS, talking ? 33 : 7, uplink);
            }
            talking = !talking;
        }
    }

    /// TGax video: Weibull frame sizes at 30 frames/s.
    void Video(double nominalMbps, bool uplink)
    {
        for (double atS = Uniform() / 30; atS < m_durationS; atS += 1.0 / 30)
        {
            Send(atS, 6950 * nominalMbps / 2 * std::pow(Exponential(), 1 / 0.8099), uplink);
        }
    }

    /// IEEE 802.11 RTA gaming: largest-extreme-value gaps and sizes.
    void Game(double gapMs, double gapScaleMs, double bytes, double bytesScale, bool uplink)
    {
        for (double atS = Uniform() * gapMs / 1e3; atS < m_durationS;
             atS += std::max(Gumbel(gapMs, gapScaleMs), 1.0) / 1e3)
        {
            Send(atS, Gumbel(bytes, bytesScale), uplink);
        }
    }

    void Periodic(double periodS, uint32_t bytes, bool uplink)
    {
        for (double atS = Uniform() * std::min(periodS, m_durationS); atS < m_durationS;
             atS += periodS)
        {
            Send(atS, bytes, uplink);
        }
    }

    /// 3GPP HTTP, five pages for each second of the flow, without reading time.
    void WebPages()
    {
        for (int page = 0; page < std::ceil(5 * m_durationS); ++page)
        {
            Download(REQUEST_BYTES, ObjectBytes(10710, 25032, 100));
            // 3GPP subtracts the Pareto scale, so a page may embed nothing.
            const int objects = std::min(2 / std::pow(Uniform(), 1 / 1.1), 55.0) - 2;
            double bytes = 0;
            for (int object = 0; object < objects; ++object)
            {
                bytes += ObjectBytes(7758, 126168, 50);
            }
            if (objects > 0)
            {
                Download(objects * REQUEST_BYTES, bytes);
            }
        }
    }

    /// A player that fills its buffer: one segment for each second of the flow, back to back.
    void Segments(double mediaMbps, double segmentS)
    {
        for (int segment = 0; segment < std::ceil(m_durationS); ++segment)
        {
            Download(REQUEST_BYTES, mediaMbps * 1e6 / 8 * segmentS);
        }
    }

    /// NGMN FTP.
    void File()
    {
        Download(REQUEST_BYTES, std::min(LogNormal(14.45, 0.35), 5e6));
    }

    void Messages()
    {
        for (double atS = 0; atS < m_durationS; atS += 0.25)
        {
            const uint32_t sentBytes = 100 + 300 * Uniform();
            const uint32_t answerBytes = 100 + 300 * Uniform();
            content.exchanges.push_back({atS, sentBytes, answerBytes});
        }
    }

    FlowContent content;

  private:
    void Send(double atS, double messageBytes, bool uplink)
    {
        for (uint32_t left = std::max(messageBytes, 1.0); left > 0;)
        {
            const uint32_t bytes = std::min(left, MAX_DATAGRAM_BYTES);
            content.datagrams.push_back({atS, bytes, uplink});
            left -= bytes;
        }
    }

    void Download(uint32_t requestBytes, double responseBytes)
    {
        content.isDownload = true;
        content.exchanges.push_back({0, requestBytes, static_cast<uint32_t>(responseBytes)});
    }

    double Uniform()
    {
        return m_uniform->GetValue();
    }

    double Exponential()
    {
        return -std::log(Uniform());
    }

    double Gumbel(double location, double scale)
    {
        return location - scale * std::log(Exponential());
    }

    double LogNormal(double mu, double sigma)
    {
        const double radius = std::sqrt(2 * Exponential());
        return std::exp(mu + sigma * radius * std::cos(2 * std::numbers::pi * Uniform()));
    }

    double ObjectBytes(double mean, double deviation, double least)
    {
        const double variance = std::log(1 + deviation * deviation / (mean * mean));
        const double bytes = LogNormal(std::log(mean) - variance / 2, std::sqrt(variance));
        return std::clamp(bytes, least, 2e6);
    }

    double m_durationS;
    ns3::Ptr<ns3::UniformRandomVariable> m_uniform;
};

const std::map<std::string, void (*)(Author&)> SOURCE_MODELS{
    {"web-browsing", [](Author& author) { author.WebPages(); }},
    {"instant-messaging", [](Author& author) { author.Messages(); }},
    {"voice-call",
     [](Author& author) {
         author.Voice(DOWN);
         author.Voice(UP);
     }},
    {"online-game",
     [](Author& author) {
         author.Game(13, 3.7, 50, 11, DOWN);
         author.Game(15, 5.7, 38, 3.7, UP);
     }},
    {"meeting-video",
     [](Author& author) {
         author.Video(2, DOWN);
         author.Video(2, UP);
     }},
    {"on-demand-audio", [](Author& author) { author.Segments(0.256, 4); }},
    {"file-sharing", [](Author& author) { author.File(); }},
    {"location",
     [](Author& author) {
         author.Periodic(0.1, 100, UP);
         author.content.mainlyUplink = true;
     }},
    {"live-audio", [](Author& author) { author.Periodic(0.02, 320, DOWN); }},
    {"on-demand-video", [](Author& author) { author.Segments(2.5, 2); }},
    {"live-video", [](Author& author) { author.Video(3, DOWN); }},
};

} // namespace

FlowContent
DrawFlowContent(const std::string& trafficType, double durationS, int64_t stream)
{
    const auto model = SOURCE_MODELS.find(trafficType);
    if (model == SOURCE_MODELS.end())
    {
        throw std::invalid_argument("no source model for traffic type " + trafficType);
    }
    Author author(durationS, stream);
    model->second(author);
    std::ranges::stable_sort(author.content.datagrams, {}, &Datagram::atS);
    return author.content;
}

FlowContent
DownloadContent(uint32_t bytes)
{
    return {.exchanges = {{0, REQUEST_BYTES, bytes}}, .isDownload = true};
}

} // namespace netsel
