// SPDX-License-Identifier: GPL-2.0-only
#include "wifi-air.h"

#include "wifi-internals.h"

using namespace ns3;

namespace netsel
{

/// No header field fails above this SINR of 15 dB, in any of ns-3's error models.
constexpr double SAFE_HEADER_SINR = 32;

WifiAir::WifiAir(InterferenceHelper& model)
    : m_model(model)
{
}

double
WifiAir::GetSinr(const WifiSignal& own, Time time, MHz_u width, uint8_t nss) const
{
    Watt_u others = 0;
    for (const WifiSignal& signal : signals)
    {
        others += &signal != &own && signal.start < time && time <= signal.end ? signal.power : 0;
    }
    return inside::Sinr(m_model, own.power, others, width, nss);
}

double
WifiAir::GetSuccessRate(const WifiSignal& own, const WifiFrame::Part& part)
{
    const WifiFrame& frame = *own.frame;
    double rate = 1;
    for (Time from = own.start + part.start, to; from < own.start + part.end; from = to)
    {
        to = own.start + part.end;
        for (const WifiSignal& signal : signals)
        {
            const Time change = signal.start > from ? signal.start : signal.end;
            to = change > from ? Min(to, change) : to;
        }
        if (part.field == WIFI_PPDU_FIELD_DATA)
        {
            const double sinr = GetSinr(own, to, frame.payloadWidth, frame.txVector.GetNss());
            rate *= GetPayloadSuccessRate(frame, sinr, to - from);
        }
        else if (const double sinr = GetSinr(own, to, frame.headerWidth, 1);
                 sinr < SAFE_HEADER_SINR)
        {
            rate *= inside::HeaderSuccessRate(m_model,
                                              sinr,
                                              to - from,
                                              part.mode,
                                              frame.txVector,
                                              part.field);
        }
    }
    return rate;
}

double
WifiAir::GetPayloadSuccessRate(const WifiFrame& frame, double sinr, Time length)
{
    const WifiTxVector& txVector = frame.txVector;
    const std::tuple chunk{txVector.GetMode(), frame.payloadWidth, txVector.GetNss(), sinr, length};
    if (chunk != m_lastChunk)
    {
        m_lastChunk = chunk;
        m_lastSuccessRate = inside::PayloadSuccessRate(m_model, sinr, length, txVector, SU_STA_ID);
    }
    return m_lastSuccessRate;
}

Time
WifiAir::FindQuiet(Time time, Watt_u threshold) const
{
    for (Time quiet = time;;)
    {
        Watt_u total = 0;
        Time nextEnd = Time::Max();
        for (const WifiSignal& signal : signals)
        {
            if (signal.start <= time && quiet < signal.end)
            {
                total += signal.power;
                nextEnd = Min(nextEnd, signal.end);
            }
        }
        if (total < threshold)
        {
            return quiet;
        }
        quiet = nextEnd;
    }
}

} // namespace netsel
