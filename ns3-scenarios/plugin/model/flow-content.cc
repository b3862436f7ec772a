// SPDX-License-Identifier: GPL-2.0-only
#include "flow-content.h"

#include "ns3/random-variable-stream.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace netsel
{
namespace
{

constexpr uint32_t REQUEST_BYTES = 328;
constexpr int PAGES_PER_FLOW = 5;
constexpr int MESSAGES_PER_FLOW = 2;

/// Builds one flow's content. Every distribution is drawn from a single uniform stream.
class Author
{
  public:
    Author(const TrafficSource& source, double durationS, int64_t stream)
        : m_source(source),
          m_leadInS(source.leadInUs / 1e6),
          m_durationS(durationS),
          m_endS(m_leadInS + durationS),
          m_uniform(ns3::CreateObject<ns3::UniformRandomVariable>())
    {
        m_uniform->SetStream(stream);
        content.mainlyUplink = source.IsMainlyUplink();
    }

    /// A stream whose directions are independent.
    template <void (Author::*Direction)(double meanBytes, bool uplink)>
    void BothWays()
    {
        for (bool uplink : {false, true})
        {
            if (const double mbps = uplink ? m_source.upMbps : m_source.downMbps; mbps > 0)
            {
                (this->*Direction)(mbps * 1e6 / 8 / m_source.framesHz, uplink);
            }
        }
        std::ranges::stable_sort(content.frames, {}, &Frame::atS);
    }

    /// TGax VoIP: talk spurts and silences, both exponential with a mean of 1.25 s. In silence,
    /// 7 bytes take the place of eight frames of 33.
    void Voice(double meanBytes, bool uplink)
    {
        const double gapS = 1 / m_source.framesHz;
        const double scale = meanBytes / ((33 + 7 / 8.0) / 2);
        bool talking = Uniform() < 0.5;
        double atS = gapS * Uniform();
        for (double stateEndS = 0; atS < m_endS; talking = !talking)
        {
            stateEndS += 1.25 * Exponential();
            for (; atS < std::min(stateEndS, m_endS); atS += talking ? gapS : 8 * gapS)
            {
                Send(atS, scale * (talking ? 33 : 7), uplink);
            }
        }
    }

    /// TGax video: Weibull frame sizes.
    void Video(double meanBytes, bool uplink)
    {
        constexpr double shape = 0.8099;
        const double scale = meanBytes / std::tgamma(1 + 1 / shape);
        for (double atS : EvenTimesS())
        {
            Send(atS, scale * std::pow(Exponential(), 1 / shape), uplink);
        }
    }

    void Constant(double bytes, bool uplink)
    {
        for (double atS : EvenTimesS())
        {
            Send(atS, bytes, uplink);
        }
    }

    /// IEEE 802.11 RTA gaming: largest-extreme-value gaps and sizes, scaled to the source's rates.
    void Game(double meanBytes, bool uplink)
    {
        constexpr Gumbel gapsMs[]{{13, 3.7}, {15, 5.7}};
        constexpr Gumbel sizes[]{{50, 11}, {38, 3.7}};
        const double unitS = 1 / m_source.framesHz / gapsMs[0].GetMean();
        const double scale =
            meanBytes * gapsMs[uplink].GetMean() / gapsMs[0].GetMean() / sizes[uplink].GetMean();
        for (double atS = Uniform() / m_source.framesHz; atS < m_endS;
             atS += unitS * std::max(Draw(gapsMs[uplink]), 1.0))
        {
            Send(atS, scale * Draw(sizes[uplink]), uplink);
        }
    }

    /// The user's own frames, from a random moment on and round again if need be.
    void Recorded()
    {
        double offsetS = Uniform() * m_source.framesPeriodS;
        for (auto frame = std::ranges::lower_bound(m_source.frames, offsetS, {}, &Frame::atS);;
             ++frame)
        {
            if (frame == m_source.frames.end())
            {
                frame = m_source.frames.begin();
                offsetS -= m_source.framesPeriodS;
            }
            if (frame->atS - offsetS >= m_endS)
            {
                return;
            }
            Send(frame->atS - offsetS, frame->bytes, frame->uplink);
        }
    }

    /// 3GPP HTTP, without reading time.
    void WebPages()
    {
        for (int page = 0; page < PAGES_PER_FLOW; ++page)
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

    /// A player. In the lead-in it fetches enough to be a segment ahead when that ends. It then
    /// asks for a segment whenever one has been played.
    void Segments()
    {
        const double segmentS = m_source.segmentS;
        const double bytes = m_source.downMbps * 1e6 / 8 * segmentS;
        for (int early = m_leadInS > 0 ? std::ceil(m_leadInS / segmentS) + 1 : 0; early > 0;
             --early)
        {
            Download(REQUEST_BYTES, bytes);
        }
        for (int segment = 0; segment * segmentS < m_durationS - 1e-6; ++segment)
        {
            Download(REQUEST_BYTES, bytes, m_leadInS + segment * segmentS);
        }
        content.mediaMbps = m_source.downMbps;
    }

    /// NGMN FTP.
    void File()
    {
        Download(REQUEST_BYTES, std::min(LogNormal(14.45, 0.35), 5e6));
    }

    void Messages()
    {
        for (int message = 0; message < MESSAGES_PER_FLOW; ++message)
        {
            const uint32_t sentBytes = 100 + 300 * Uniform();
            Download(sentBytes, 100 + 300 * Uniform());
        }
    }

    void FixedDownload()
    {
        Download(REQUEST_BYTES, m_source.downloadBytes);
    }

    bool HasSomethingToMeasure() const
    {
        return !content.exchanges.empty() ||
               std::ranges::any_of(content.frames, [this](const Frame& frame) {
                   return frame.atS >= m_leadInS && frame.uplink == content.mainlyUplink;
               });
    }

    FlowContent content;

  private:
    struct Gumbel
    {
        double location;
        double scale;

        constexpr double GetMean() const
        {
            return location + scale * std::numbers::egamma;
        }
    };

    void Send(double atS, double bytes, bool uplink)
    {
        content.frames.push_back({atS, static_cast<uint32_t>(std::max(bytes + 0.5, 1.0)), uplink});
    }

    void Download(uint32_t requestBytes, double responseBytes, double notBeforeS = 0)
    {
        content.exchanges.push_back(
            {notBeforeS, requestBytes, static_cast<uint32_t>(responseBytes)});
    }

    std::vector<double> EvenTimesS()
    {
        std::vector<double> timesS;
        for (double frame = Uniform(); frame / m_source.framesHz < m_endS; ++frame)
        {
            timesS.push_back(frame / m_source.framesHz);
        }
        return timesS;
    }

    double Uniform()
    {
        return m_uniform->GetValue();
    }

    double Exponential()
    {
        return -std::log(Uniform());
    }

    double Draw(const Gumbel& gumbel)
    {
        return gumbel.location - gumbel.scale * std::log(Exponential());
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

    const TrafficSource& m_source;
    const double m_leadInS;
    const double m_durationS;
    const double m_endS;
    ns3::Ptr<ns3::UniformRandomVariable> m_uniform;
};

const std::map<std::string, void (Author::*)()> SOURCE_MODELS{
    {"voice", &Author::BothWays<&Author::Voice>},
    {"game", &Author::BothWays<&Author::Game>},
    {"video", &Author::BothWays<&Author::Video>},
    {"constant", &Author::BothWays<&Author::Constant>},
    {"frames", &Author::Recorded},
    {"segments", &Author::Segments},
    {"pages", &Author::WebPages},
    {"file", &Author::File},
    {"messages", &Author::Messages},
};

} // namespace

FlowContent
DrawFlowContent(const TrafficSource& source, double durationS, int64_t stream)
{
    const auto model =
        source.downloadBytes ? &Author::FixedDownload : SOURCE_MODELS.at(source.model);
    Author author(source, durationS, stream);
    // A sparse stream can fall silent for the whole flow, which would look like a dead network.
    while (!author.HasSomethingToMeasure())
    {
        author.content.frames.clear();
        (author.*model)();
    }
    return std::move(author.content);
}

} // namespace netsel
