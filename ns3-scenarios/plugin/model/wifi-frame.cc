// SPDX-License-Identifier: GPL-2.0-only
#include "wifi-frame.h"

using namespace ns3;

namespace netsel
{
namespace
{

MpduType
GetMpduType(const WifiPsdu& psdu, size_t index)
{
    if (psdu.GetNMpdus() == 1)
    {
        return psdu.IsSingle() ? SINGLE_MPDU : NORMAL_MPDU;
    }
    const bool last = index + 1 == psdu.GetNMpdus();
    return last ? LAST_MPDU_IN_AGGREGATE
                : (index ? MIDDLE_MPDU_IN_AGGREGATE : FIRST_MPDU_IN_AGGREGATE);
}

} // namespace

WifiFrame::WifiFrame(Ptr<const WifiPpdu> ppdu, const WifiPhy& sender, bool fromUser)
    : ppdu(ppdu),
      psdu(ppdu->GetPsdu()),
      txVector(ppdu->GetTxVector()),
      duration(ppdu->GetTxDuration()),
      navDuration(psdu->HasNav() ? psdu->GetDuration() : Time(0)),
      addressee(psdu->GetAddr1()),
      fromUser(fromUser),
      isBeacon(psdu->GetHeader(0).IsBeacon()),
      reservesMedium(psdu->GetHeader(0).IsRts() || psdu->GetHeader(0).IsCts()),
      payloadWidth(txVector.GetChannelWidth() == 22 ? 20 : txVector.GetChannelWidth()),
      headerWidth(ppdu->GetModulation() == WIFI_MOD_CLASS_HE ? 20 : payloadWidth)
{
    const auto format = WifiPhy::GetStaticPhyEntity(ppdu->GetModulation());
    parts.reserve(WIFI_PPDU_FIELD_DATA + psdu->GetNMpdus());
    for (const auto& [field, section] : format->GetPhyHeaderSections(txVector, Time(0)))
    {
        parts.push_back({field, section.first.first, section.first.second, section.second});
    }
    std::ranges::sort(parts, {}, &Part::start);
    firstMpdu = parts.size();
    lastSignalField = firstMpdu - (parts.back().field == WIFI_PPDU_FIELD_TRAINING ? 2 : 1);
    uint32_t bytesSoFar = 0;
    double symbolsSoFar = 0;
    for (size_t index = 0; index < psdu->GetNMpdus(); ++index)
    {
        const MpduType type = GetMpduType(*psdu, index);
        const uint32_t bytes =
            type == NORMAL_MPDU ? psdu->GetSize() : psdu->GetAmpduSubframeSize(index);
        const Time start = parts.back().end;
        const Time length = WifiPhy::GetPayloadDuration(bytes,
                                                        txVector,
                                                        sender.GetPhyBand(),
                                                        type,
                                                        true,
                                                        bytesSoFar,
                                                        symbolsSoFar,
                                                        SU_STA_ID);
        parts.push_back({WIFI_PPDU_FIELD_DATA, start, start + length, {}});
    }
    if (duration - parts.back().end < txVector.GetGuardInterval())
    {
        parts.back().end = duration; // Rounding, not padding.
    }
}

} // namespace netsel
