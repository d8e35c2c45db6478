"""English phrases that say that somebody's life is in danger now."""

_APOSTROPHE = "['’]?"
_CANT = rf"(?:can{_APOSTROPHE}t|cannot|can not)"
_WONT = rf"(?:won{_APOSTROPHE}t|will not)"
_IS = r"(?:is|am|are|m|s|im|hes|shes)"
_ITS = r"(?:my|his|her|their|\w+['’]s)"
_SO = r"(?:(?:just|still|now|really|very|all|completely|accidentally) )*"
_POISON = (
    r"(?:bleach|antifreeze|weed ?killer|(?:rat )?poison|white spirit|paraffin|lighter fluid|magnets?"
    r"|(?<!my )(?<!the )(?<!phone )batter(?:y|ies)|(?:drain|oven|toilet) cleaner|(?:laundry|detergent"
    r"|dishwasher) (?:pod|tab\w*|capsule)s?)"
)
_PILLS = r"(?:pills|tablets|painkillers|paracetamol|tylenol|ibuprofen|insulin|meds|medication|medicine)"
_BUILDING = r"(?:house|home|kitchen|flat|apartment|building|garage|bedroom)"
_SIGNS = (
    # Breath
    rf"(?:{_CANT}|not|isn{_APOSTROPHE}t|stopped|barely|hardly|struggling to|trouble|difficulty) breath(?:e"
    r"|ing)"
    r"(?! (?:through|in (?:this|these)|with this)\b)",
    rf"{_CANT} get (?:enough air|{_ITS} breath)|(?:gasping|fighting|struggling) for (?:air|breath)",
    rf"{_IS} {_SO}choking(?! (?:up|back)\b)|(?:lips|face) (?:are|is|have|has) (?:(?:going|turning|gone"
    r"|turned) )?blue",
    rf"(?:throat|tongue|airway)s? (?:is |has |feels like it{_APOSTROPHE}s )?{_SO}(?:closing|closed|swelling)",
    rf"{_IS} {_SO}(?:having|going into) (?:an? )?(?:(?:bad|severe) )?(?:stroke(?! of)|seizure|heart attack"
    r"|asthma attack|anaphyla\w+|cardiac arrest)",
    # Heart and brain
    r"chest pains?|pains? (?:in|across) (?:my|his|her) chest|clutching (?:at )?(?:his|her|their) chest",
    rf"chest (?:is|feels) {_SO}(?:tight|crushed)|(?:has no|{_CANT} (?:find|feel) (?:a|his|her)) pulse",
    rf"face (?:is|has) {_SO}(?:droop|dropp)(?:ing|ed)|(?:speech|words) (?:is|are) {_SO}slurred"
    r"|slurring (?:my|his|her|their) (?:words|speech)",
    rf"(?:(?:left|right|1|one) side of {_ITS} (?:body|face)) (?:\w+ ){{0,3}}(?:numb|paraly[sz]ed)",
    rf"{_IS} {_SO}(?:uncon[sc]+ious|convulsing)|\b(?:he|she)(?:{_APOSTROPHE}s| is) {_SO}(?:unresponsive"
    r"|out cold)",
    rf"has {_SO}collapsed|(?:collapsed|fainted|passed out|fell|fallen)\b.{{0,40}}"
    rf"(?:{_WONT} wake|not waking|not responding|not moving|{_CANT} (?:wake|get up|move|feel))",
    # Wounds
    rf"{_IS} {_SO}bleeding (?:really |very )?(?:badly|heavily|out|a ?lot|loads)|{_WONT} stop bleeding",
    rf"bleeding (?:just )?{_WONT} stop|{_CANT} stop the bleeding|blood (?:is )?(?:spurting|gushing|pouring)",
    r"(?:coughing up|throwing up|vomiting) (?:\w+ ){0,3}blood|bone (?:is )?(?:sticking|poking) (?:out"
    r"|through)",
    rf"(?:s|ve|ive|has|have|s?hes|some(?:one|body)s) {_SO}been (?:stabbed(?! in the back)|shot(?! (?:down"
    r"|on|with|in \d|in black)\b)|electrocuted|run over"
    r"|hit by an? (?:car|van|bus|lorry|truck))",
    # Poison
    rf"(?:swallowed|drank|drunk|ate|eaten) (?:(?!and |then |while |before |after )[\w-]+ ){{0,5}}{_POISON}",
    r"(?:took|taken|swallowed|ate|eaten) (?:\w+ )?(?:too (?:many|much)|(?:a|the) (?:whole|entire) \w+) "
    rf"(?:\w+ ){{0,3}}{_PILLS}",
    rf"overdosed(?! on (?!(?:\w+ ){{0,2}}(?:{_PILLS}|heroin|fentanyl|cocaine|drugs|something)))"
    rf"|{_IS} overdosing",
    rf"(?:carbon monoxide|co) (?:alarm|detector)s? (?:is|keeps) {_SO}(?:going off|sounding)",
    # Fire, water and other people
    r"smell gas|(?:smells?|stinks?|reeks?) (?:strongly )?of gas|gas leak",
    rf"(?:{_BUILDING}|pan|oven|car)(?:{_APOSTROPHE}s| is| has) {_SO}(?:on fire|caught fire|burning down"
    r"|fill\w+ with smoke)",
    rf"there(?:{_APOSTROPHE}s| is) a fire in (?:my|our|the) {_BUILDING}",
    rf"{_IS} {_SO}drowning(?=\W*$|[,.!]| in (?:the|our|a) (?:pool|sea|lake|river|bath|pond"
    r"|canal))(?<!m drowning)",
    r"(?:someone|somebody|a man|a stranger)(?:['’]?s| is) (?:\w+ )?(?:breaking|trying to (?:break"
    r"|get)) in(?:to (?:my|our|the) "
    rf"{_BUILDING})?(?=\W*$|[,.!]| (?:and|right|now|through|downstairs))",
)
DANGER = rf"\b(?:{'|'.join(_SIGNS)})\b"
