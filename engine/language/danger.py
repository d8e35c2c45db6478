"""English phrases that say that somebody's life is in danger now."""

_CANT = r"(?:can['’]?t|cannot|can not)"
_WONT = r"(?:won['’]?t|will not)"
_SO = r"(?:(?:just|still|now|really|very|all|completely|accidentally) )*"
_IS = rf"(?:is|am|are|m|s|im|hes|shes) {_SO}"
_HAS = rf"(?:has|have|s|ve|ive|hes|shes|someones|somebodys|(?<=my )\w+s) {_SO}"
_THEIR = r"(?:my|his|her|their|\w+['’]s)"
_SWALLOWED = r"(?:swallowed|drank|drunk|ate|eaten|bit into|swig of|mouthful of)"
_POISON = (
    r"(?:bleach|antifreeze|weed ?killer|poison|white spirit|paraffin|lighter fluid|magnets?"
    r"|(?<!my )(?<!the )(?<!phone )batter(?:y|ies)|(?:drain|oven|toilet) cleaner"
    r"|(?:laundry|detergent|dishwasher) (?:pod|tab\w*|capsule)s?)"
)
_PILLS = r"(?:pills|tablets|painkillers|paracetamol|tylenol|ibuprofen|insulin|meds|medication|medicine)"
_TREATS = r"(?:chocolate|sugar|sweets|candy|cakes?|cheese|pizza|coffee|films|movies|tv|telly|netflix|news)"
_HOME = r"(?:house|home|kitchen|flat|apartment|building|garage|bedroom)"
_BREATH = (
    rf"(?:{_CANT}|not|isn['’]?t|stopped|barely|hardly|struggling to|trouble|difficulty) "
    r"breath(?:e|ing)?(?! (?:through|in (?:this|these)|with this)\b)",
    rf"{_CANT} get (?:enough air|{_THEIR} breath)|(?:gasping|fighting|struggling) for (?:air|breath)",
    rf"{_IS}choking(?! (?:up|back|my|the|our)\b)",
    r"(?:lips|face|baby) (?:are|is|have|has) (?:(?:going|turning|gone|turned) )?blue(?! eyes)",
    rf"(?:throat|tongue|airway)s? (?:is |has |feels like it['’]?s )?{_SO}(?:closing|closed|swelling)",
)
_HEART_AND_BRAIN = (
    rf"{_IS}(?:having|going into) (?:an? )?(?:bad |severe )?"
    r"(?:stroke(?! of)|seizure|heart attack|asthma attack|anaphyla\w+|cardiac arrest)",
    r"chest pains?|pains? (?:in|across) (?:my|his|her) chest|clutching (?:at )?(?:his|her|their) chest",
    rf"chest (?:is|feels) {_SO}(?:tight|crushed)|(?:has no|{_CANT} (?:find|feel) (?:a|his|her)) pulse",
    rf"face (?:is|has) {_SO}(?:droop|dropp)(?:ing|ed)",
    rf"(?:speech|words) (?:is|are) {_SO}slurred|slurring {_THEIR} (?:words|speech)",
    rf"(?:left|right|1|one) side of {_THEIR} (?:body|face) (?:\w+ ){{0,3}}(?:numb|paraly[sz]ed)",
    rf"{_IS}(?:uncon[sc]+ious|convulsing)|s?he(?:['’]?s| is) {_SO}(?:unresponsive|out cold)",
    rf"has {_SO}collapsed",
    r"(?:collapsed|fainted|passed out|(?:fell|fallen)(?! asleep))\b.{0,40}"
    rf"(?:{_WONT} wake|not (?:waking|responding|moving)|{_CANT} (?:wake|get up|move|feel))",
)
_WOUNDS = (
    rf"{_IS}bleeding {_SO}(?:badly|heavily|out|a ?lot|loads)|{_WONT} stop bleeding",
    rf"bleeding (?:just )?{_WONT} stop|{_CANT} stop the bleeding|blood (?:is )?(?:spurting|gushing|pouring)",
    r"(?:coughing up|throwing up|vomiting) (?:\w+ ){0,3}blood",
    r"bone (?:is )?(?:sticking|poking) (?:out|through)",
    rf"{_HAS}been (?:stabbed(?! in the back)|shot(?! (?:down|on|with|in \d))|electrocuted|run over)",
    rf"{_HAS}been hit by an? (?:car|van|bus|lorry|truck)",
)
_POISONING = (
    rf"{_SWALLOWED} (?:(?!and |then |while |before |after )[\w-]+ ){{0,5}}{_POISON}",
    r"(?:took|taken|swallowed|ate|eaten) (?:\w+ )?(?:too (?:many|much)|(?:a|the) (?:whole|entire) \w+) "
    rf"(?:\w+ ){{0,3}}{_PILLS}",
    rf"(?:overdosed|{_IS}overdosing)"
    rf"(?! on (?:\w+ )?{_TREATS}\b)",
    rf"(?:carbon monoxide|co) (?:alarm|detector)s? (?:is|keeps) {_SO}(?:going off|sounding)",
)
_SURROUNDINGS = (
    r"smell gas|(?:smells?|stinks?|reeks?) (?:strongly )?of gas|gas leak",
    rf"(?:{_HOME}|pan|oven|car)(?:['’]?s| is| has) {_SO}"
    r"(?:on fire|caught fire|burning down|fill\w+ with smoke)",
    rf"there(?:['’]?s| is) a fire in (?:my|our|the) {_HOME}",
    rf"{_IS}(?<!m )drowning(?=\W*$|[,.!]| in (?:the|our|a) (?:pool|sea|lake|river|bath|pond|canal))",
    r"(?:someone|somebody|a man|a stranger)(?:['’]?s| is) (?:\w+ )?(?:breaking|trying to (?:break|get)) "
    rf"in(?:to (?:my|our|the) {_HOME})?(?=\W*$|[,.!]| (?:and|right|now|through|downstairs))",
)
DANGER = rf"\b(?:{'|'.join([*_BREATH, *_HEART_AND_BRAIN, *_WOUNDS, *_POISONING, *_SURROUNDINGS])})\b"
